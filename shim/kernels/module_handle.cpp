#include "shim/kernels/module_handle.hpp"

#include <algorithm>

#include "engine/kept_builds.hpp"
#include "engine/whole_builds.hpp"
#include "formats/native/linking.hpp"
#include "shim/driver/module_build.hpp"
#include "shim/runtime.hpp"
#include "shim/worker/toolchain.hpp"

namespace zeshim {
namespace {

// A driver may leave out unused arguments at the end, and then the native call skips them too.
std::optional<Signature> if_complete(std::optional<Signature> signature,
                                     std::uint32_t argument_count) {
    if (!signature || signature->size() < argument_count) return std::nullopt;
    signature->resize(argument_count);
    const auto unknown = [](const Argument& a) { return a.kind == ArgumentKind::unknown; };
    if (std::ranges::any_of(*signature, unknown)) return std::nullopt;
    return signature;
}

}  // namespace

ModuleHandle::ModuleHandle(const Api& route, ze_context_handle_t owner, Device& target,
                           ze_module_handle_t handle, Origin origin)
    : api(route),
      context(owner),
      device(target),
      hash(origin.module->hash),
      rescued_from(origin.rescued_from),
      handle_(handle),
      unedited_(std::move(origin.unedited)),
      original_binary_(std::move(origin.original_binary)),
      module_(std::move(origin.module)),
      built_(std::in_place, api, device.info, handle) {}

void ModuleHandle::release() {
    const std::lock_guard binary_guard(binary_lock_);
    unedited_.reset();
    original_binary_.reset();
    const std::lock_guard guard(lock_);
    module_.reset();
    built_.reset();
    kernels_.clear();
    siblings_.clear();
}

std::shared_ptr<engine::Module> ModuleHandle::module() const {
    const std::lock_guard guard(lock_);
    return module_;
}

engine::Measurement ModuleHandle::measure(ze_kernel_handle_t kernel, const std::string& name) {
    const std::lock_guard guard(lock_);
    return built_.value().measure(kernel, name);
}

std::optional<Signature> ModuleHandle::signature(const std::string& name,
                                                 std::uint32_t argument_count) {
    if (argument_count == 0) return Signature{};
    if (const std::shared_ptr<engine::Module> known = module()) {
        if (auto found = if_complete(known->signature(name), argument_count)) return found;
    }
    const std::lock_guard guard(lock_);
    const native::Kernel* record = built_ ? built_->recorded(name) : nullptr;
    return record ? if_complete(record->signature, argument_count) : std::nullopt;
}

std::shared_ptr<engine::Kernel> ModuleHandle::kernel_for(engine::Decision opened) {
    engine::Toolchain& toolchain = toolchain_for(api, device);
    const std::lock_guard guard(lock_);
    if (!module_) throw std::runtime_error("the module is destroyed");
    if (!module_->is_prepared()) {
        module_->prepare(toolchain, built_.value().binary_if_any());
        engine::keep_original(*module_);
    }
    std::shared_ptr<engine::Kernel>& kernel = kernels_[{opened.kernel.name, opened.wants_trials()}];
    if (kernel && kernel->add_handle()) {
        kernel->first_search().log_again();
        return kernel;
    }
    opened.exposed = exposed_;
    return kernel = std::make_shared<engine::Kernel>(scheduler(), module_, std::move(opened));
}

std::span<std::byte> ModuleHandle::variable(const std::string& symbol) const {
    std::size_t size = 0;
    void* address = nullptr;
    check(api.zeModuleGetGlobalPointer(handle_, symbol.c_str(), &size, &address),
          "zeModuleGetGlobalPointer");
    return {static_cast<std::byte*>(address), size};
}

// Once for each allocation, which the driver makes resident as a whole. On upstream i915 it adds
// an entry for each call, and would keep the surplus ones after it has freed the allocation.
void ModuleHandle::make_resident(const Sharing& sharing) {
    const std::lock_guard guard(lock_);
    for (; resident_allocations_ < sharing.allocations.size(); ++resident_allocations_) {
        const std::span<std::byte> part = variable(sharing.allocations[resident_allocations_]);
        const ze_result_t result =
            api.zeContextMakeMemoryResident(context, device.handle, part.data(), part.size());
        // The no-GPU mode has no such thing, and refuses.
        if (!runtime().simulated) check(result, "zeContextMakeMemoryResident");
    }
}

// zeModuleDynamicLink would change the application's module under its other threads, and drivers
// before 26.01 do not make the variables resident for it.
Bytes ModuleHandle::with_borrowed_variables(const native::Binary& binary) {
    const std::shared_ptr<engine::Module> known = module();
    if (!known) throw std::runtime_error("the module is destroyed");
    const Sharing& sharing = known->sharing();
    if (sharing.borrowed.empty()) return binary.code;
    return native::bind_imports(binary.code, sharing.borrowed, [&](const std::string& symbol) {
        make_resident(sharing);
        return reinterpret_cast<std::uintptr_t>(variable(symbol).data());
    });
}

ModuleHandle::Sibling ModuleHandle::load_sibling(const native::Binary& binary) {
    const std::string key = binary.hash.hex();
    std::unique_lock guard(lock_);
    if (const auto loaded = siblings_.find(key); loaded != siblings_.end()) return loaded->second;
    guard.unlock();
    Build made = load_binary(api, context, device.handle, with_borrowed_variables(binary),
                             BuildLog::unwanted);
    auto sibling = std::make_shared<const Owned<ze_module_handle_t>>(std::move(made.module));
    guard.lock();
    return module_ ? siblings_.try_emplace(key, sibling).first->second : sibling;
}

ModuleSource ModuleHandle::application_source(const engine::Module& known) const {
    ModuleSource source = unedited_.value_or(known.source());
    for (std::size_t i = 0; i < source.inputs.size(); ++i) {
        Bytes& code = source.inputs[i].code;
        if (code.empty()) code = known.source().inputs.at(i).code;
    }
    return source;
}

const Bytes* ModuleHandle::application_binary() {
    std::unique_lock guard(binary_lock_);
    if (unedited_ && !has_built_unedited_) {
        guard.unlock();
        engine::Toolchain& toolchain = toolchain_for(api, device);
        guard.lock();
        if (unedited_ && !std::exchange(has_built_unedited_, true)) {
            auto made = engine::build_whole(*module(), toolchain, application_source(*module()));
            // Where that fails, the edit is what lets the application run.
            if (!made.failure) original_binary_ = std::move(made.binary);
        }
    }
    return original_binary_ ? &*original_binary_ : nullptr;
}

void ModuleHandle::remember_source(ByteView binary) {
    const std::lock_guard guard(binary_lock_);
    const std::shared_ptr<engine::Module> known = module();
    // Without a build of the application's own, the binary holds the edit.
    const bool is_from_its_source = !unedited_ || original_binary_;
    if (!known || !is_from_its_source || std::exchange(source_is_remembered_, true)) return;
    engine::remember_source(*known, application_source(*known), binary);
}

std::optional<Reason> ModuleHandle::why_no_sibling(const KernelCase& kernel) const {
    const std::lock_guard guard(lock_);
    if (!module_ || has_lost_an_exposure_) {
        return Reason{ReasonCode::shared_state, "the host may have the address of its data"};
    }
    return zeshim::why_no_sibling(module_->sharing(), kernel.study.variables, exposed_);
}

void ModuleHandle::expose_data(std::string_view variable) noexcept {
    const std::lock_guard guard(lock_);
    bool is_news = true;
    has_lost_an_exposure_ |= !guarded("noting a variable", [&] {
        is_news = !variable.empty() && exposed_.emplace(variable).second;
    });
    if (!is_news) return;
    ++exposures_;
    for (FastTarget* target : watched_) *target = nullptr;
}

void ModuleHandle::watch(FastTarget& target) {
    const std::lock_guard guard(lock_);
    watched_.insert(&target);
}

void ModuleHandle::forget(FastTarget& target) noexcept {
    const std::lock_guard guard(lock_);
    watched_.erase(&target);
}

}  // namespace zeshim
