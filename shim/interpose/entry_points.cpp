// The exports and the DDI table entries, all made from the rows of driver/functions.hpp.
#include "shim/interpose/entry_points.hpp"

#include <dlfcn.h>

#include <array>
#include <cstring>
#include <string_view>
#include <tuple>

#include "shim/hooks/hooks.hpp"
#include "shim/interpose/callers.hpp"

namespace zeshim {
namespace {

using callers::Linked;
using loader::Copy;

std::size_t number_of(const Copy& copy) {
    return static_cast<std::size_t>(&copy - loader::copies.data());
}

// No client gets far without one of these.
constexpr bool may_come_first(std::string_view name) {
    return name == "zeDeviceGet" || name == "zeModuleCreate";
}

// Set once the runtime has started.
constinit std::atomic<bool> active = false;

template <auto Member, auto Hook, typename Signature>
struct Entry;

template <auto Member, auto Hook, typename... Parameters>
struct Entry<Member, Hook, ze_result_t(Parameters...)> {
    template <std::size_t Index>
    using Parameter = std::tuple_element_t<Index, std::tuple<Parameters...>>;

    template <Api Copy::*Route>
    static void* address_for(const Copy& copy) {
        const std::array<ze_result_t (*)(Parameters...), loader::most_copies> entries{
            from_loader<0, Route>, from_loader<1, Route>, from_loader<2, Route>};
        return reinterpret_cast<void*>(entries.at(number_of(copy)));
    }

    template <std::size_t Number, Api Copy::*Route>
    static ze_result_t from_loader(Parameters... arguments) {
        const Api& real = loader::copies[Number].*Route;
        if (!active.load(std::memory_order_acquire)) [[unlikely]] {
            return start_and_enter(arguments..., real);
        }
        return Hook(real, arguments...);
    }

    // By reference: a structure that is passed by value is copied even where it is inlined.
    template <bool MayComeFirst>
    [[gnu::always_inline]] static ze_result_t from_export(const char* name,
                                                          const Parameters&... arguments) {
        if (MayComeFirst || callers::linked.load(std::memory_order_acquire) !=
                                Linked::to_first_hooked) [[unlikely]] {
            return from_caller(arguments..., __builtin_return_address(0), name);
        }
        return Hook(loader::copies[0].exports, arguments...);
    }

    [[gnu::noinline]] static ze_result_t from_caller(Parameters... arguments, const void* caller,
                                                     const char* name) {
        const Copy* copy = callers::loader_of(caller, may_come_first(name));
        if (!copy) {
            void* real = loader::unfollowed_symbol(loader::linked_to(caller), name);
            return real ? reinterpret_cast<ze_result_t (*)(Parameters...)>(real)(arguments...)
                        : ZE_RESULT_ERROR_UNINITIALIZED;
        }
        if (Linked before = Linked::to_first; callers::linked == before && start_runtime()) {
            callers::linked.compare_exchange_strong(before, Linked::to_first_hooked);
        }
        return start_and_enter(arguments..., copy->exports);
    }

    [[gnu::noinline]] static ze_result_t start_and_enter(Parameters... arguments, const Api& real) {
        if (!start_runtime()) return (real.*Member)(arguments...);
        if (!active.load(std::memory_order_relaxed)) active.store(true, std::memory_order_release);
        return Hook(real, arguments...);
    }
};

#define ZESHIM_ENTRY(name) Entry<&Api::name, hooks::name, signature::name>

#define ZESHIM_TABLE_NAME(table) table,
enum class Table : std::uint8_t { ZESHIM_TABLES(ZESHIM_TABLE_NAME) };

void patch(Copy& copy, Table table, ze_api_version_t version, void** slots) {
    const auto take = [&](Table own, std::size_t slot, std::uint32_t minor, auto& real,
                          const char* name, void* hook) {
        // A caller that asked for an older version has a shorter table.
        if (own != table || static_cast<std::uint32_t>(version) < (1U << 16 | minor)) return;
        real.bind(slots[slot]);
        if (hook && (slots[slot] || hooks::supplies(name))) slots[slot] = hook;
    };
#define ZESHIM_PATCH(name, arity, own, slot, minor)        \
    take(Table::own, slot, minor, copy.tables.name, #name, \
         ZESHIM_ENTRY(name)::address_for<&Copy::tables>(copy));
#define ZESHIM_NOTE(name, arity, own, slot, minor) \
    take(Table::own, slot, minor, copy.tables.name, #name, nullptr);
    ZESHIM_FUNCTIONS(ZESHIM_PATCH, ZESHIM_NOTE)
}

using Getter = ze_result_t (*)(ze_api_version_t, void**);

ze_result_t call_getter(void* getter, ze_api_version_t version, void** slots) {
    return getter ? reinterpret_cast<Getter>(getter)(version, slots)
                  : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

#define ZESHIM_GETTER_NAME(table) "zeGet" #table "ProcAddrTable"
#define ZESHIM_LISTED_GETTER(table) ZESHIM_GETTER_NAME(table),
constexpr std::array getter_names{ZESHIM_TABLES(ZESHIM_LISTED_GETTER)};

const char* getter_name(Table table) { return getter_names.at(static_cast<std::size_t>(table)); }

ze_result_t get_table(Copy& copy, Table table, ze_api_version_t version, void** slots) {
    const ze_result_t result = call_getter(copy.symbol(getter_name(table)), version, slots);
    if (result == ZE_RESULT_SUCCESS && start_runtime()) patch(copy, table, version, slots);
    return result;
}

template <std::size_t Number, Table Wanted>
ze_result_t get_table_of_loader(ze_api_version_t version, void** slots) {
    return get_table(loader::copies[Number], Wanted, version, slots);
}

template <Table Wanted>
void* getter_for(const Copy& copy) {
    const std::array<Getter, loader::most_copies> getters{get_table_of_loader<0, Wanted>,
                                                          get_table_of_loader<1, Wanted>,
                                                          get_table_of_loader<2, Wanted>};
    return reinterpret_cast<void*>(getters.at(number_of(copy)));
}

ze_result_t get_table_of_caller(const void* caller, Table table, ze_api_version_t version,
                                void** slots) {
    const char* name = getter_name(table);
    const void* identity = loader::linked_to(caller);
    Copy* copy = loader::follow(identity);
    if (copy) start_runtime();

    // The loader fills its own tables through these exports. That call must reach the caller's own
    // definition, and stay unpatched, unless the caller is an interposer that forwards to the shim.
    void* own = loader::symbol_seen_from(caller, name);
    if (own && loader::same_object(own, caller) && own != loader::real_dlsym(RTLD_DEFAULT, name)) {
        return call_getter(own, version, slots);
    }
    return copy ? get_table(*copy, table, version, slots)
                : call_getter(loader::unfollowed_symbol(identity, name), version, slots);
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
#define ZESHIM_PARAMETER(name, index) ZESHIM_ENTRY(name)::Parameter<index> argument##index
#define ZESHIM_ARGUMENT(name, index) argument##index

// Assembler names, because the headers may or may not declare these functions.
#define ZESHIM_EXPORT(name, arity, ...)                                                      \
    [[gnu::visibility("default")]] ze_result_t name(                                         \
        ZESHIM_LIST_##arity(ZESHIM_PARAMETER, name)) asm(#name);                             \
    ze_result_t name(ZESHIM_LIST_##arity(ZESHIM_PARAMETER, name)) {                          \
        return ZESHIM_ENTRY(name)::from_export<may_come_first(#name)>(                       \
            #name, ZESHIM_LIST_##arity(ZESHIM_ARGUMENT, name));                              \
    }

#define ZESHIM_EXPORT_GETTER(table)                                                          \
    [[gnu::visibility("default")]] ze_result_t get##table(ze_api_version_t, void**)          \
        asm(ZESHIM_GETTER_NAME(table));                                                      \
    ze_result_t get##table(ze_api_version_t version, void** slots) {                         \
        return get_table_of_caller(__builtin_return_address(0), Table::table, version,       \
                                   slots);                                                   \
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

void* hook_for(const Copy& copy, const char* name) noexcept {
    const std::string_view wanted = name;
#define ZESHIM_HOOK_FOR(hook, ...) \
    if (wanted == #hook) return ZESHIM_ENTRY(hook)::address_for<&Copy::exports>(copy);
#define ZESHIM_GETTER_FOR(table) \
    if (wanted == ZESHIM_GETTER_NAME(table)) return getter_for<Table::table>(copy);
    ZESHIM_FUNCTIONS(ZESHIM_HOOK_FOR, ZESHIM_IGNORE)
    ZESHIM_TABLES(ZESHIM_GETTER_FOR)
    return nullptr;
}

}  // namespace zeshim
