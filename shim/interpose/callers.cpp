#include "shim/interpose/callers.hpp"

#include <array>

namespace zeshim::callers {
namespace {

// Each holds a page of code, and in its lowest byte the number of that code's loader.
constinit std::array<std::atomic<std::uintptr_t>, 1021> known_pages{};

loader::Copy* look_up(const void* caller) {
    const std::uintptr_t page = reinterpret_cast<std::uintptr_t>(caller) >> 12;
    std::atomic<std::uintptr_t>& entry = known_pages[page % known_pages.size()];
    if (const std::uintptr_t known = entry; known >> 8 == page)
        return &loader::copies[known & 0xff];

    const void* identity = loader::linked_to(caller);
    loader::Copy* copy = loader::follow(identity);
    if (identity && copy != loader::copies.data()) linked = Linked::to_several;
    if (!copy) return nullptr;
    entry = page << 8 | static_cast<std::uintptr_t>(copy - loader::copies.data());
    Linked before = Linked::unknown;
    linked.compare_exchange_strong(before, Linked::to_first);
    return copy;
}

}  // namespace

loader::Copy* loader_of(const void* caller, bool may_be_new) noexcept {
    const Linked now = linked;
    const bool all_use_first = now == Linked::to_first || now == Linked::to_first_hooked;
    return all_use_first && !may_be_new ? loader::copies.data() : look_up(caller);
}

}  // namespace zeshim::callers
