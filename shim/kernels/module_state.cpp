#include "shim/kernels/module_state.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "engine/code_figures.hpp"
#include "engine/kept_builds.hpp"
#include "engine/known_binaries.hpp"
#include "engine/spans.hpp"
#include "formats/native/linking.hpp"
#include "shim/kernels/searches.hpp"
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
    handle_ = handle;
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
    races_.clear();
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

ModuleState::SearchKey ModuleState::key_of(const engine::Decision& opened) {
    return {opened.kernel.name, opened.kernel.launch_group_items, opened.wants_trials()};
}

// These two are called under the lock.
std::shared_ptr<engine::Search> ModuleState::usable_search(const SearchKey& key) const {
    const auto known = searches_.find(key);
    if (known == searches_.end()) return nullptr;
    return known->second->decision() || scheduler().owns(*known->second) ? known->second : nullptr;
}

std::shared_ptr<const engine::Binary> ModuleState::own_binary() {
    std::shared_ptr<const engine::Binary> binary = own_binary_.lock();
    if (!binary) binary = std::make_shared<const engine::Binary>(built_.value().binary_if_any());
    own_binary_ = binary;
    return binary;
}

std::shared_ptr<engine::Search> ModuleState::start_search(engine::Decision opened) {
    const SearchKey key = key_of(opened);
    const std::lock_guard guard(lock_);
    if (auto known = usable_search(key)) return known;
    if (!module_) throw std::runtime_error("the module is destroyed");
    if (engine::awaits_reading(opened) && module_->toolchain().can_read_code()) {
        opened.original = own_binary();
    }
    return searches_[key] = scheduler().start(module_, std::move(opened));
}

std::shared_ptr<engine::Search> ModuleState::known_search(engine::Decision& opened) {
    engine::Toolchain& toolchain = toolchain_for(api, device);
    std::unique_lock guard(lock_);
    if (auto known = usable_search(key_of(opened))) return known;
    const std::shared_ptr<engine::Module> asked = module_;
    if (!asked) throw std::runtime_error("the module is destroyed");
    const std::shared_ptr<const engine::Binary> unkept = own_hash_ ? nullptr : own_binary();
    if (unkept) {
        asked->prepare(toolchain, unkept->code);
        own_hash_ = unkept->hash;
    }
    if (!opened.original_hash) opened.original_hash = own_hash_;
    guard.unlock();

    const double start = milliseconds();
    if (unkept) engine::keep_original(*asked, *unkept);
    engine::BuildCache cache(*asked);
    engine::Decision cached = opened;
    if (opened.wants_trials() && cache.load(cached) && !asked->why_no_sibling(cached.kernel)) {
        cached.cost_ms = milliseconds_since(start);
        return start_search(std::move(cached));
    }
    if (engine::awaits_reading(opened) && toolchain.can_read_code()) {
        cache.load_original_figures(opened.kernel);
    }
    opened.cost_ms = milliseconds_since(start);
    return nullptr;
}

std::shared_ptr<engine::Search> ModuleState::search(engine::Decision opened) {
    if (auto known = known_search(opened)) return known;
    return start_search(std::move(opened));
}

std::shared_ptr<engine::Search> ModuleState::search_again(
    const std::shared_ptr<engine::Search>& refused) {
    engine::Decision fresh = *refused->decision();
    fresh.kernel.trials.clear();
    fresh.kernel.race_trials.clear();
    fresh.binary.reset();
    fresh.race_binaries.clear();
    fresh.cache.reset();
    const std::lock_guard guard(lock_);
    std::shared_ptr<engine::Search>& known = searches_.at(key_of(fresh));
    if (known == refused)
        known = scheduler().start(module_, std::move(fresh), engine::Cached::distrusted);
    return known;
}

void ModuleState::wait_for(const std::shared_ptr<engine::Search>& search) {
    if (search->decision() || !scheduler().owns(*search)) return;
    LevelZeroBackend own(api, context, device.handle, device.info);
    const std::uint64_t start_ns = nanoseconds_since_epoch();
    scheduler().wait(search, own);
    if (const std::shared_ptr<engine::Module> known = module()) {
        runtime().timeline.add(engine::span_since(
            start_ns, "wait", known->kernel_id(search->decision()->kernel.name)));
    }
}

std::shared_ptr<KernelRace> ModuleState::race_of(const std::shared_ptr<engine::Search>& search) {
    const std::lock_guard guard(lock_);
    if (!module_) return nullptr;
    std::shared_ptr<KernelRace>& race = races_[search];
    if (!race) race = KernelRace::start(module_, search);
    return race;
}

std::span<std::byte> ModuleState::variable(const std::string& symbol) const {
    std::size_t size = 0;
    void* address = nullptr;
    check(api.zeModuleGetGlobalPointer(handle_, symbol.c_str(), &size, &address),
          "zeModuleGetGlobalPointer");
    return {static_cast<std::byte*>(address), size};
}

// Once for each allocation, which the driver makes resident as a whole. On upstream i915 it adds
// an entry for each call, and would keep the surplus ones after it has freed the allocation.
void ModuleState::make_resident(const Sharing& sharing) {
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
Bytes ModuleState::with_borrowed_variables(const engine::Binary& binary) {
    const std::shared_ptr<engine::Module> known = module();
    if (!known) throw std::runtime_error("the module is destroyed");
    const Sharing& sharing = known->sharing();
    if (sharing.borrowed.empty()) return binary.code;
    return native::bind_imports(binary.code, sharing.borrowed, [&](const std::string& symbol) {
        make_resident(sharing);
        return reinterpret_cast<std::uintptr_t>(variable(symbol).data());
    });
}

ModuleState::Sibling ModuleState::load_sibling(const engine::Binary& binary) {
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

ModuleSource ModuleState::application_source(const engine::Module& known) const {
    ModuleSource source = unedited_.value_or(known.source());
    for (std::size_t i = 0; i < source.inputs.size(); ++i) {
        Bytes& code = source.inputs[i].code;
        if (code.empty()) code = known.source().inputs.at(i).code;
    }
    return source;
}

const Bytes* ModuleState::application_binary() {
    const std::lock_guard guard(binary_lock_);
    if (unedited_ && !std::exchange(has_built_unedited_, true)) {
        // Where that fails, the edit is what lets the application run.
        const Build made = build_on_own_thread(api, context, device.handle,
                                               application_source(*module()), BuildLog::unwanted);
        if (made.module) {
            original_binary_ = BuiltModule(api, device.info, made.module.get()).native_binary();
        }
    }
    return original_binary_ ? &*original_binary_ : nullptr;
}

void ModuleState::remember_source(ByteView binary) {
    const std::lock_guard guard(binary_lock_);
    const std::shared_ptr<engine::Module> known = module();
    // Without a build of the application's own, the binary holds the edit.
    const bool is_from_its_source = !unedited_ || original_binary_;
    if (!known || !is_from_its_source || std::exchange(source_is_remembered_, true)) return;
    engine::remember_source(*known, application_source(*known), binary);
}

std::optional<Reason> ModuleState::why_no_sibling(const KernelCase& kernel) const {
    const std::lock_guard guard(lock_);
    if (!module_ || has_lost_an_exposure_) {
        return Reason{ReasonCode::shared_state, "the host may have the address of its data"};
    }
    return module_->why_no_sibling(kernel);
}

void ModuleState::expose_data(std::string_view variable) noexcept {
    const std::lock_guard guard(lock_);
    bool is_news = true;
    has_lost_an_exposure_ |=
        !guarded("noting a variable", [&] { is_news = module_ && module_->expose(variable); });
    if (!is_news) return;
    ++exposures_;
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
