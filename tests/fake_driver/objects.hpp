#pragma once

#include <cstring>
#include <memory>
#include <span>
#include <string>

#include "tests/fake_driver/compiler.hpp"

// The inside of the fake driver. Every function here runs under the driver's one lock.
namespace zeshim::fake {

// The calls' implementations. They report errors by throwing Refusal.
namespace impl {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ZESHIM_DECLARE(api, name, ...) decltype(api) name;
ZESHIM_FAKE_CALLS(ZESHIM_DECLARE)
ZESHIM_DECLARE(zexKernelGetArgumentSize, argument_size, )
ZESHIM_DECLARE(zexCounterBasedEventCreate2, counter_event_create, )
ZESHIM_DECLARE(zexEventGetDeviceAddress, event_counter, )
ZESHIM_DECLARE(zexKernelSetArgumentVariable, set_argument_variable, )
ZESHIM_DECLARE(zexKernelSetVariableGroupSize, set_group_size_variable, )
#undef ZESHIM_DECLARE
}  // namespace impl

Script& script();
Record& record();
inline bool is_old() { return script().profile == Profile::old; }
void report_misuse(const std::string& what);

// Returns the entry point for an extension function, or null.
void* extension_function(std::string_view name);

struct Object {
    virtual ~Object() = default;
    void* handle = nullptr;  // null once destroyed; commands may hold the object for longer
};

// A module's writable variables share one allocation, and its constants another.
struct VariableAllocation {
    int residency_entries = 0;
};

struct Context : Object {
    std::map<const void*, std::shared_ptr<VariableAllocation>> allocations;  // by variable
};
struct Device : Object {};

struct Module : Object {
    std::uint64_t serial = 0;
    Source source;
    Program program;
    std::shared_ptr<Context> context;
    // The module's own variables. Without an executor, each holds the module's serial number, which
    // tells whose variable it is.
    std::map<std::string, std::vector<std::uint64_t>> storage;
    std::array<std::shared_ptr<VariableAllocation>, 2> allocations{
        std::make_shared<VariableAllocation>(), std::make_shared<VariableAllocation>()};
    void* executable = nullptr;  // the executor's build of the module

    // Returns null for an import that has not been bound.
    std::uint64_t* address_of(const Variable& variable);
};

struct Kernel : Object {
    std::shared_ptr<Module> module;
    const Code* code = nullptr;
    KernelState state;
};

void* add_object(std::shared_ptr<Object> object);
// Adds the driver or one of its devices, which are never destroyed.
void* add_permanent_object(std::shared_ptr<Object> object);
std::shared_ptr<Object> find_object(const void* handle);
void remove_object(Object& object);

template <typename T>
std::shared_ptr<T> get(const void* handle) {
    require(handle != nullptr, ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
    auto object = std::dynamic_pointer_cast<T>(find_object(handle));
    if (!object) report_misuse("a dead, foreign or wrapped handle");
    require(object != nullptr, ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
    return object;
}

template <typename Handle>
ze_result_t hand_out(std::shared_ptr<Object> object, Handle* out) {
    require(out != nullptr, ZE_RESULT_ERROR_INVALID_NULL_POINTER);
    *out = static_cast<Handle>(add_object(std::move(object)));
    return ZE_RESULT_SUCCESS;
}

template <typename T>
ze_result_t destroy(const void* handle) {
    remove_object(*get<T>(handle));
    return ZE_RESULT_SUCCESS;
}

// Answers the API's two-step query: a count first, then up to that many items.
template <typename Items, typename Count, typename Out>
ze_result_t enumerate(const Items& items, Count* count, Out* out) {
    require(count != nullptr, ZE_RESULT_ERROR_INVALID_NULL_POINTER);
    if (out == nullptr || *count == 0) {
        *count = items.size();
    } else {
        *count = std::min<Count>(*count, items.size());
        std::copy_n(items.begin(), *count, out);
    }
    return ZE_RESULT_SUCCESS;
}

template <typename T>
T* find_in_chain(const void* chain, std::uint32_t type) {
    for (const auto* link = static_cast<const Chained*>(chain); link != nullptr;
         link = static_cast<const Chained*>(link->next)) {
        if (link->type == type) return reinterpret_cast<T*>(const_cast<Chained*>(link));
    }
    return nullptr;
}

// Answers a query in a pNext chain. The old driver leaves such queries untouched.
inline void answer_query(const void* chain, std::uint32_t type, std::uint32_t value) {
    auto* query = find_in_chain<ChainedWord>(chain, type);
    if (query != nullptr && !is_old()) query->value = value;
}

inline std::uint64_t items_in(const Dim3& size) {
    return std::uint64_t{size[0]} * size[1] * size[2];
}

void assign_group(const Code& code, KernelState& state, const Dim3& group);
void assign_argument(const Code& code, KernelState& state, std::uint32_t index, std::size_t size,
                     const void* value);
std::uint64_t local_bytes(const Code& code, const KernelState& state);
std::uint32_t cooperative_limit(const Code& code, const KernelState& state);

}  // namespace zeshim::fake
