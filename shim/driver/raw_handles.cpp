#include "shim/driver/raw_handles.hpp"

#include "base/handle_map.hpp"
#include "shim/runtime.hpp"

namespace zeshim::raw_handles {
namespace {

constinit HandleMap<void*> raw_by_wrapped;
constinit HandleMap<void*> wrapped_by_raw;

void* translated(const Api& api, zel_handle_type_t type, void* wrapped) {
    void* raw = nullptr;
    return api.zelLoaderTranslateHandle(type, wrapped, &raw) == ZE_RESULT_SUCCESS && raw ? raw
                                                                                         : wrapped;
}

void* other_form(const HandleMap<void*>& forms, void* handle) {
    void** found = forms.find(handle);
    return found ? *found : handle;
}

}  // namespace

void note_driver(const Api& api, ze_driver_handle_t driver) {
    if (translated(api, ZEL_HANDLE_DRIVER, driver) != driver) in_use = true;
}

void note(const Api& api, zel_handle_type_t type, void* wrapped) noexcept {
    if (!in_use) return;
    guarded("noting a wrapped handle", [&] {
        void* raw = translated(api, type, wrapped);
        if (raw == wrapped) return;
        raw_by_wrapped.insert(wrapped, std::make_unique<void*>(raw));
        wrapped_by_raw.insert(raw, std::make_unique<void*>(wrapped));
    });
}

void forget(void* wrapped) noexcept {
    if (!in_use) return;
    if (const auto raw = raw_by_wrapped.extract(wrapped)) wrapped_by_raw.extract(*raw);
}

void* to_raw(void* handle) noexcept { return other_form(raw_by_wrapped, handle); }

void* to_wrapped(void* handle) noexcept { return other_form(wrapped_by_raw, handle); }

}  // namespace zeshim::raw_handles
