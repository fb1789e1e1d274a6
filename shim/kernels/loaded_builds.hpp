#pragma once

#include <list>
#include <variant>

#include "shim/kernels/module_handle.hpp"

namespace zeshim {

// The driver's kernels behind one of the application's handles. Each is created by the first launch
// that needs it, and lives as long as the handle, since its launches may be under way.
class LoadedBuilds {
public:
    // Returns the build's kernel, or why there is none. A failed build is not tried again.
    std::variant<ze_kernel_handle_t, engine::Failure> kernel_of(ModuleHandle& module,
                                                                const KernelCase& kernel,
                                                                const Trial& build,
                                                                ze_kernel_flags_t flags);

private:
    // Gives back device memory that was counted against rebuild.max_memory_percent.
    struct GiveBack {
        std::uint64_t bytes;
        void operator()(Device* device) const { device->added_memory_bytes -= bytes; }
    };

    struct Loaded {
        explicit Loaded(const Hash& content) : binary(content) {}
        ~Loaded();

        Hash binary;
        std::unique_ptr<Device, GiveBack> memory;
        ModuleHandle::Sibling sibling;
        Owned<ze_kernel_handle_t> kernel;
        engine::Failure failure;  // if there is no kernel
    };

    std::list<Loaded> loaded_;
};

}  // namespace zeshim
