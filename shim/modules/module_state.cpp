#include "shim/modules/module_state.hpp"

#include <algorithm>

#include "policies/rebuild/candidate.hpp"
#include "policies/rebuild/provenance.hpp"
#include "shim/runtime/runtime.hpp"

namespace zeshim {
namespace {

// A driver may leave out unused arguments at the end, and then the native call skips them too.
std::optional<Signature> if_complete(Signature signature, std::uint32_t argument_count) {
    if (signature.size() < argument_count) return std::nullopt;
    signature.resize(argument_count);
    const auto unknown = [](const Argument& a) { return a.kind == ArgumentKind::unknown; };
    if (std::ranges::any_of(signature, unknown)) return std::nullopt;
    return signature;
}

}  // namespace

ModuleState::ModuleState(const Api& route, ze_context_handle_t owner, Device& target,
                         Request request)
    : api(route),
      context(owner),
      device(target),
      hash(request.input.short_hex()),
      source(std::move(request.source)),
      source_key(source_hash(source, request.input)),
      obstacle(std::move(request.obstacle)) {}

const Program* ModuleState::program() {
    if (program_) return &*program_;
    if (unreadable_ || source.inputs.empty()) return nullptr;
    try {
        program_ = Program::read(source);
        if (program_) return &*program_;
        obstacle = Reason{"no_spirv", "the native binary carries no SPIR-V"};
    } catch (const FormatError& error) {
        obstacle = Reason{"unreadable", error.what()};
    }
    unreadable_ = true;
    return nullptr;
}

void ModuleState::replace_source(ModuleSource edited, bool same_code) {
    drop_index();
    unedited_ = std::exchange(source, std::move(edited));
    for (ModuleInput& input : unedited_->inputs) {
        if (same_code) input.code = Bytes();
    }
    source_key = source_hash(source);
}

const Bytes* ModuleState::application_binary() {
    if (auto unedited = std::exchange(unedited_, std::nullopt)) {
        for (std::size_t i = 0; i < unedited->inputs.size(); ++i) {
            Bytes& code = unedited->inputs[i].code;
            if (code.empty()) code = source.inputs.at(i).code;
        }
        // Where that fails, the edit is what lets the application run.
        if (const Build made = build(*unedited); made.module) {
            original_binary = BuiltModule(api, device, made.module.get()).native_binary();
        }
    }
    return original_binary ? &*original_binary : nullptr;
}

std::optional<Hash> ModuleState::binary_hash() {
    try {
        if (!binary_hash_) binary_hash_ = Hash().add(built->native_binary());
    } catch (const DriverError&) {
        return std::nullopt;
    }
    return binary_hash_;
}

Resolution ModuleState::resolve(std::span<const std::string> names) const {
    return runtime().config.resolve(
        {.app = runtime().app, .device = &device.info, .module_hash = hash, .kernels = names});
}

Decision ModuleState::open_decision(const std::string& name, const Measurement& measured) const {
    Resolution resolution = resolve({&name, 1});
    return {.kernel = {.name = name,
                       .settings = std::move(resolution.settings),
                       .device = &device.info,
                       .before = measured.figures,
                       .required_group_items = measured.required_group_items,
                       .device_ignores_sizes = device.ignores_sizes},
            .rules = std::move(resolution.rules),
            .argument_count = measured.argument_count,
            .spill_rounded = measured.spill_rounded};
}

void ModuleState::study(Decision& decision) {
    if (const Program* indexed = program()) {
        study_kernel(*indexed, decision.kernel);
        decision.studied = true;
    }
    if (obstacle) {
        decision.kernel.obstacle = obstacle;
    } else if (data_exposed) {
        decision.kernel.obstacle = exposed_data_reason();
    } else if (auto doubt = why_not_its_source(decision.kernel.name)) {
        decision.kernel.obstacle = std::move(doubt);
    }
}

std::optional<Reason> ModuleState::why_not_its_source(const std::string& name) {
    if (!source.native || !program()) return std::nullopt;
    return zeshim::why_not_its_source(*program(), name, built->recorded(name));
}

Build ModuleState::build(const ModuleSource& what, BuildLog log) const {
    return build_module(api, context, device.handle, what, log);
}

std::shared_ptr<Sibling> ModuleState::build_sibling(const ModuleSource& what) const {
    Build made = build(what);
    check(made.result, "zeModuleCreate");
    return std::make_shared<Sibling>(api, device, std::move(made.module));
}

// All at once, so that the index need not be kept or made again.
void ModuleState::read_signatures() {
    const bool was_indexed = program_.has_value();
    std::unordered_map<std::string, Signature> all;
    if (const Program* indexed = program()) {
        for (const Program::Part& part : indexed->parts) {
            for (const spirv::Kernel& kernel : part.module.kernels()) {
                all.try_emplace(kernel.name, part.module.signature(kernel));
            }
        }
    }
    signatures_ = std::move(all);
    if (!was_indexed) drop_index();
}

std::optional<Signature> ModuleState::signature(const std::string& name,
                                                std::uint32_t argument_count) {
    if (argument_count == 0) return Signature{};
    if (!signatures_) read_signatures();
    if (const auto entry = signatures_->find(name); entry != signatures_->end()) {
        if (auto found = if_complete(entry->second, argument_count)) return found;
    }
    const native::Kernel* record = built ? built->recorded(name) : nullptr;
    if (!record || !record->signature) return std::nullopt;
    return if_complete(*record->signature, argument_count);
}

void ModuleState::note(log::Note record) const {
    record.module_hash = hash;
    runtime().log.write(record);
}

bool ModuleState::expose_data(std::string_view variable) noexcept {
    // DPC++ initialises every device_global in every module, used there or not.
    if (std::ranges::binary_search(idle_variables, variable, std::less<>{})) return false;
    return !data_exposed.exchange(true) && std::ranges::any_of(decisions, [](const auto& entry) {
        return entry.second.sibling != nullptr;
    });
}

void ModuleState::release() {
    drop_index();
    source = {};
    built.reset();
    original_binary.reset();
    unedited_.reset();
    signatures_.reset();
    decisions.clear();
    siblings.clear();
    idle_variables = {};
}

}  // namespace zeshim
