#include "shim/kernels/rebuild.hpp"

#include "policies/rebuild/judgement.hpp"
#include "shim/runtime/raw_handles.hpp"
#include "shim/runtime/runtime.hpp"

namespace zeshim {

Rebuild::Rebuild(ModuleState& module, std::shared_ptr<engine::Search> search,
                 std::shared_ptr<LaunchStatistics> statistics)
    : module_(module), search_(std::move(search)), statistics_(std::move(statistics)) {}

Rebuild::~Rebuild() {
    if (kernel_) raw_handles::forget(kernel_.get());
}

bool Rebuild::await() noexcept {
    if (trial_) return true;
    if (search_->launch_waits() && !search_->decision()) {
        guarded("waiting for a rebuild", [&] { module_.wait_for(search_); });
    }
    if (!search_->decision()) return false;
    trial_ = decision().kernel.chosen();
    return true;
}

bool Rebuild::takes(const LaunchShape& launch) const {
    return trial_ && zeshim::takes(decision().kernel, *trial_, launch);
}

std::optional<engine::Failure> Rebuild::create_kernel(ze_kernel_flags_t flags) {
    const KernelCase& kernel = decision().kernel;
    const std::uint64_t bytes = trial_->handle_memory_bytes;
    const std::uint64_t total = module_.device.added_memory_bytes += bytes;
    std::unique_ptr<Device, GiveBack> memory(&module_.device, {bytes});
    if (auto excess = why_too_much_memory(kernel, bytes == 0 ? 0 : total)) {
        return engine::Failure{std::move(*excess)};
    }
    try {
        sibling_ = module_.load_sibling(*decision().binary);
        kernel_ = BuiltModule(module_.api, module_.device.info, sibling_->get())
                      .create_kernel(kernel.name, flags);
    } catch (const DriverError& error) {
        if (sibling_ || decision().cache != engine::CacheUse::hit) {
            return engine::Failure{{error.reason, error.what()}, error.code};
        }
        search_ = module_.search_again(search_);
        trial_ = nullptr;
        return std::nullopt;
    }
    memory_ = std::move(memory);
    raw_handles::note(module_.api, ZEL_HANDLE_KERNEL, kernel_.get());
    return std::nullopt;
}

}  // namespace zeshim
