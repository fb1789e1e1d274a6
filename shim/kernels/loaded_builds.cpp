#include "shim/kernels/loaded_builds.hpp"

#include <algorithm>

#include "policies/choice/judgement.hpp"
#include "shim/driver/raw_handles.hpp"

namespace zeshim {

LoadedBuilds::Loaded::~Loaded() {
    if (kernel) raw_handles::forget(kernel.get());
}

std::variant<ze_kernel_handle_t, engine::Failure> LoadedBuilds::kernel_of(ModuleHandle& module,
                                                                          const KernelCase& kernel,
                                                                          const Trial& build,
                                                                          ze_kernel_flags_t flags) {
    const auto known = std::ranges::find(loaded_, build.binary->hash, &Loaded::binary);
    if (known != loaded_.end()) {
        if (known->kernel) return known->kernel.get();
        return known->failure;
    }
    Loaded& loaded = loaded_.emplace_back(build.binary->hash);
    const std::uint64_t bytes = build.handle_memory_bytes;
    const std::uint64_t total = module.device.added_memory_bytes += bytes;
    std::unique_ptr<Device, GiveBack> memory(&module.device, {bytes});
    if (auto excess = why_too_much_memory(kernel, bytes == 0 ? 0 : total))
        return loaded.failure = {std::move(*excess)};
    try {
        loaded.sibling = module.load_sibling(*build.binary);
        loaded.kernel = BuiltModule(module.api, module.device.info, loaded.sibling->get())
                            .create_kernel(kernel.name, flags);
    } catch (const DriverError& error) {
        return loaded.failure = {{error.reason, error.what()}, error.code};
    }
    loaded.memory = std::move(memory);
    raw_handles::note(module.api, ZEL_HANDLE_KERNEL, loaded.kernel.get());
    return loaded.kernel.get();
}

}  // namespace zeshim
