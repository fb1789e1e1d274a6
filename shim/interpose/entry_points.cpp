// The exports and the DDI table entries, all made from the rows of driver/functions.hpp.
#include "shim/interpose/entry_points.hpp"

#include <dlfcn.h>

#include <array>
#include <cstring>
#include <tuple>

#include "shim/hooks/hooks.hpp"
#include "shim/runtime/loader.hpp"

namespace zeshim {
namespace {

// Set once the loader is bound and the runtime has started.
constinit std::atomic<bool> active = false;

template <const Api& Real, auto Member, auto Hook, typename Signature>
struct Entry;

template <const Api& Real, auto Member, auto Hook, typename... Parameters>
struct Entry<Real, Member, Hook, ze_result_t(Parameters...)> {
    template <std::size_t Index>
    using Parameter = std::tuple_element_t<Index, std::tuple<Parameters...>>;

    static ze_result_t from_table(Parameters... arguments) { return enter(arguments...); }

    // By reference: a structure that is passed by value is copied even where it is inlined.
    [[gnu::always_inline]] static ze_result_t enter(const Parameters&... arguments) {
        if (!active.load(std::memory_order_acquire)) [[unlikely]] {
            return activate_and_enter(arguments...);
        }
        return Hook(Real, arguments...);
    }

    [[gnu::noinline]] static ze_result_t activate_and_enter(Parameters... arguments) {
        if (!loader::bind()) return ZE_RESULT_ERROR_UNINITIALIZED;
        if (!start_runtime()) return (Real.*Member)(arguments...);
        active.store(true, std::memory_order_release);
        return Hook(Real, arguments...);
    }
};

#define ZESHIM_ENTRY(route, name) Entry<loader::route, &Api::name, hooks::name, signature::name>

#define ZESHIM_TABLE_NAME(table) table,
enum class Table : std::uint8_t { ZESHIM_TABLES(ZESHIM_TABLE_NAME) };

void patch(Table table, ze_api_version_t version, void** slots) {
    const auto take = [&](Table own, std::size_t slot, std::uint32_t minor, auto& real,
                          const char* name, void* hook) {
        // A caller that asked for an older version has a shorter table.
        if (own != table || static_cast<std::uint32_t>(version) < (1U << 16 | minor)) return;
        real.bind(slots[slot]);
        if (hook && (slots[slot] || hooks::supplies(name))) slots[slot] = hook;
    };
#define ZESHIM_PATCH(name, arity, own, slot, minor)           \
    take(Table::own, slot, minor, loader::tables.name, #name, \
         reinterpret_cast<void*>(&ZESHIM_ENTRY(tables, name)::from_table));
#define ZESHIM_NOTE(name, arity, own, slot, minor) \
    take(Table::own, slot, minor, loader::tables.name, #name, nullptr);
    ZESHIM_FUNCTIONS(ZESHIM_PATCH, ZESHIM_NOTE)
}

ze_result_t get_table(Table table, const char* name, const void* caller, ze_api_version_t version,
                      void** slots) {
    using Getter = ze_result_t (*)(ze_api_version_t, void**);
    const bool running = loader::bind() && start_runtime();

    // The loader fills its own tables through these exports. That call must reach the caller's own
    // definition, and stay unpatched, unless the caller is an interposer that forwards to the shim.
    void* own = loader::symbol_seen_from(caller, name);
    if (own && loader::same_object(own, caller) && own != loader::real_dlsym(RTLD_DEFAULT, name)) {
        return reinterpret_cast<Getter>(own)(version, slots);
    }

    void* real = loader::symbol(name);
    if (!real) return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    const ze_result_t result = reinterpret_cast<Getter>(real)(version, slots);
    if (result == ZE_RESULT_SUCCESS && running) patch(table, version, slots);
    return result;
}

}  // namespace

// clang-format off
#define ZESHIM_LIST_1(ITEM, name) ITEM(name, 0)
#define ZESHIM_LIST_2(ITEM, name) ZESHIM_LIST_1(ITEM, name), ITEM(name, 1)
#define ZESHIM_LIST_3(ITEM, name) ZESHIM_LIST_2(ITEM, name), ITEM(name, 2)
#define ZESHIM_LIST_4(ITEM, name) ZESHIM_LIST_3(ITEM, name), ITEM(name, 3)
#define ZESHIM_LIST_5(ITEM, name) ZESHIM_LIST_4(ITEM, name), ITEM(name, 4)
#define ZESHIM_LIST_6(ITEM, name) ZESHIM_LIST_5(ITEM, name), ITEM(name, 5)
#define ZESHIM_LIST_7(ITEM, name) ZESHIM_LIST_6(ITEM, name), ITEM(name, 6)
#define ZESHIM_LIST_8(ITEM, name) ZESHIM_LIST_7(ITEM, name), ITEM(name, 7)
#define ZESHIM_LIST_9(ITEM, name) ZESHIM_LIST_8(ITEM, name), ITEM(name, 8)
#define ZESHIM_PARAMETER(name, index) ZESHIM_ENTRY(exports, name)::Parameter<index> argument##index
#define ZESHIM_ARGUMENT(name, index) argument##index

// Assembler names, because the headers may or may not declare these functions.
#define ZESHIM_EXPORT(name, arity, ...)                                                      \
    [[gnu::visibility("default")]] ze_result_t name(                                         \
        ZESHIM_LIST_##arity(ZESHIM_PARAMETER, name)) asm(#name);                             \
    ze_result_t name(ZESHIM_LIST_##arity(ZESHIM_PARAMETER, name)) {                          \
        return ZESHIM_ENTRY(exports, name)::enter(ZESHIM_LIST_##arity(ZESHIM_ARGUMENT, name)); \
    }

#define ZESHIM_GETTER_NAME(table) "zeGet" #table "ProcAddrTable"
#define ZESHIM_EXPORT_GETTER(table)                                                          \
    [[gnu::visibility("default")]] ze_result_t get##table(ze_api_version_t, void**)          \
        asm(ZESHIM_GETTER_NAME(table));                                                      \
    ze_result_t get##table(ze_api_version_t version, void** slots) {                         \
        return get_table(Table::table, ZESHIM_GETTER_NAME(table),                            \
                         __builtin_return_address(0), version, slots);                       \
    }
// clang-format on

namespace exported {
ZESHIM_FUNCTIONS(ZESHIM_EXPORT, ZESHIM_IGNORE)
ZESHIM_TABLES(ZESHIM_EXPORT_GETTER)
}  // namespace exported

// The library is linked with -Bsymbolic, so these addresses are its own and no interposer's.
void* exported_hook(const char* name) noexcept {
    struct Export {
        const char* name;
        void* address;
    };
#define ZESHIM_ROW(name, ...) Export{#name, reinterpret_cast<void*>(&exported::name)},
#define ZESHIM_GETTER_ROW(table) \
    Export{ZESHIM_GETTER_NAME(table), reinterpret_cast<void*>(&exported::get##table)},
    const std::array rows{ZESHIM_FUNCTIONS(ZESHIM_ROW, ZESHIM_IGNORE)
                              ZESHIM_TABLES(ZESHIM_GETTER_ROW)};
    for (const Export& row : rows) {
        if (std::strcmp(row.name, name) == 0) return row.address;
    }
    return nullptr;
}

}  // namespace zeshim
