#include "tests/clients/api.hpp"

#include <level_zero/ze_ddi.h>

#include <array>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace client {
namespace {

// Some loaders fill in their own, larger table whatever the version asked for.
template <typename Table>
union RoomyTable {
    std::array<void*, 256> slots{};
    Table table;
};

void* required(Resolver resolve, const char* name) {
    void* address = resolve(name);
    if (!address) throw std::runtime_error(std::string("no symbol ") + name);
    return address;
}

template <typename Table>
ze_result_t fetch(Resolver resolve, const char* getter, uint32_t version, Table* table) {
    using Getter = ze_result_t(uint32_t, Table*);
    return reinterpret_cast<Getter*>(required(resolve, getter))(version, table);
}

template <typename Table>
Table fetch(Resolver resolve, const char* getter) {
    RoomyTable<Table> roomy;
    check(fetch(resolve, getter, ZE_API_VERSION_1_4, &roomy.table), getter);
    return roomy.table;
}

}  // namespace

Api::Api(Resolver resolver, bool use_tables) : resolve(resolver) {
    Init = reinterpret_cast<decltype(Init)>(required(resolve, "zeInit"));
    check(Init(0), "zeInit");
#define ROW(table, type, entry)                                                                 \
    table##entry =                                                                              \
        use_tables                                                                              \
            ? fetch<ze_##type##_dditable_t>(resolve, "zeGet" #table "ProcAddrTable").pfn##entry \
            : reinterpret_cast<decltype(table##entry)>(required(resolve, "ze" #table #entry));
    CLIENT_FUNCTIONS(ROW)
#undef ROW
}

void* Api::newer_table_entry(const char* name) const {
    constexpr uint32_t version = ZE_MAKE_VERSION(1, 14);
    const std::size_t slot = std::string_view(name).ends_with("Arguments") ? 37 : 36;
    std::array<void*, 256> slots{};
    fetch(resolve, "zeGetCommandListProcAddrTable", version, slots.data());
    return slots[slot];
}

void check(ze_result_t result, const char* call) {
    if (result == ZE_RESULT_SUCCESS) return;
    std::array<char, 128> message{};
    std::snprintf(message.data(), message.size(), "%s failed with 0x%x", call, result);
    throw std::runtime_error(message.data());
}

}  // namespace client
