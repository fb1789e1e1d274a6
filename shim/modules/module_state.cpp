#include "shim/modules/module_state.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "shim/modules/searches.hpp"
#include "shim/modules/toolchain.hpp"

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

ModuleState::ModuleState(const Api& route, ze_context_handle_t owner, Device& target,
                         std::string input_hash)
    : api(route), context(owner), device(target), hash(std::move(input_hash)) {}

void ModuleState::open(ze_module_handle_t handle, Origin origin) {
    for (engine::Decision& decision : origin.swap_decisions) {
        const std::string name = decision.kernel.name;
        swap_decisions_.emplace(name, std::move(decision));
    }
    module_ = std::move(origin.module);
    unedited_ = std::move(origin.unedited);
    original_binary_ = std::move(origin.original_binary);
    rescued_from_ = origin.rescued_from;
    built_.emplace(api, device.info, handle);
}

void ModuleState::release() {
    const std::lock_guard binary_guard(binary_lock_);
    unedited_.reset();
    original_binary_.reset();
    const std::lock_guard guard(lock_);
    module_.reset();
    built_.reset();
    swap_decisions_.clear();
    searches_.clear();
    siblings_.clear();
}

std::shared_ptr<engine::Module> ModuleState::module() const {
    const std::lock_guard guard(lock_);
    return module_;
}

engine::Measurement ModuleState::measure(ze_kernel_handle_t kernel, const std::string& name) {
    const std::lock_guard guard(lock_);
    return built_.value().measure(kernel, name);
}

std::uint64_t ModuleState::handle_memory_bytes(const KernelCase& kernel) {
    const std::lock_guard guard(lock_);
    return built_.value().handle_memory_bytes(kernel.name, kernel.before);
}

std::optional<Signature> ModuleState::signature(const std::string& name,
                                                std::uint32_t argument_count) {
    if (argument_count == 0) return Signature{};
    if (const std::shared_ptr<engine::Module> known = module()) {
        if (auto found = if_complete(known->signature(name), argument_count)) return found;
    }
    const std::lock_guard guard(lock_);
    const native::Kernel* record = built_ ? built_->recorded(name) : nullptr;
    return record ? if_complete(record->signature, argument_count) : std::nullopt;
}

engine::Decision ModuleState::open_decision(const std::string& name,
                                            const engine::Measurement& measured) {
    const std::lock_guard guard(lock_);
    if (const auto made = swap_decisions_.find(name); made != swap_decisions_.end()) {
        return made->second;
    }
    engine::Decision decision = module_->open_decision(name, measured);
    decision.rescued_from = rescued_from_;
    return decision;
}

std::shared_ptr<engine::Search> ModuleState::search(engine::Decision opened) {
    engine::Toolchain& toolchain = toolchain_for(device);
    const std::string name = opened.kernel.name;
    const auto usable_search = [&] {
        const std::shared_ptr<engine::Search>& known = searches_[name];
        return known && (known->decision() || scheduler().owns(*known)) ? known : nullptr;
    };
    std::unique_lock guard(lock_);
    if (auto known = usable_search()) return known;
    const std::shared_ptr<engine::Module> asked = module_;
    if (!asked->is_prepared()) asked->prepare(toolchain, built_->binary_if_any());
    guard.unlock();

    const double start = milliseconds();
    engine::BuildCache(*asked).load(opened);
    opened.cost_ms = milliseconds_since(start);
    guard.lock();
    if (auto known = usable_search()) return known;
    return searches_[name] = scheduler().start(asked, std::move(opened));
}

std::shared_ptr<engine::Search> ModuleState::search_again(
    const std::shared_ptr<engine::Search>& refused) {
    engine::Decision fresh = *refused->decision();
    fresh.kernel.trials.clear();
    fresh.binary.reset();
    fresh.cache.reset();
    const std::lock_guard guard(lock_);
    std::shared_ptr<engine::Search>& known = searches_.at(fresh.kernel.name);
    if (known == refused)
        known = scheduler().start(module_, std::move(fresh), engine::Cached::distrusted);
    return known;
}

void ModuleState::wait_for(const std::shared_ptr<engine::Search>& search) {
    if (search->decision() || !scheduler().owns(*search)) return;
    LevelZeroBackend own(api, context, device.handle, device.info);
    scheduler().wait(search, own);
}

ModuleState::Sibling ModuleState::load_sibling(const engine::Binary& binary) {
    const std::string key = binary.hash.hex();
    std::unique_lock guard(lock_);
    if (const auto loaded = siblings_.find(key); loaded != siblings_.end()) return loaded->second;
    guard.unlock();
    Build made = load_binary(api, context, device.handle, binary.code, BuildLog::unwanted);
    auto sibling = std::make_shared<const Owned<ze_module_handle_t>>(std::move(made.module));
    guard.lock();
    return module_ ? siblings_.try_emplace(key, sibling).first->second : sibling;
}

const Bytes* ModuleState::application_binary() {
    const std::lock_guard guard(binary_lock_);
    if (auto unedited = std::exchange(unedited_, std::nullopt)) {
        for (std::size_t i = 0; i < unedited->inputs.size(); ++i) {
            Bytes& code = unedited->inputs[i].code;
            if (code.empty()) code = module()->source().inputs.at(i).code;
        }
        // Where that fails, the edit is what lets the application run.
        const Build made =
            build_on_own_thread(api, context, device.handle, *unedited, BuildLog::unwanted);
        if (made.module) {
            original_binary_ = BuiltModule(api, device.info, made.module.get()).native_binary();
        }
    }
    return original_binary_ ? &*original_binary_ : nullptr;
}

void ModuleState::expose_data(std::string_view variable) {
    const std::lock_guard guard(lock_);
    // DPC++ initialises every device_global in every module, used there or not.
    if (!module_ || module_->is_idle_variable(variable) || data_is_exposed_.exchange(true)) return;
    for (FastTarget* target : watched_) *target = nullptr;
}

void ModuleState::watch(FastTarget& target) {
    const std::lock_guard guard(lock_);
    watched_.insert(&target);
}

void ModuleState::forget(FastTarget& target) noexcept {
    const std::lock_guard guard(lock_);
    watched_.erase(&target);
}

}  // namespace zeshim
