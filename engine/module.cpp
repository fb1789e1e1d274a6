#include "engine/module.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/native/container.hpp"
#include "policies/candidate.hpp"
#include "policies/provenance.hpp"

namespace zeshim::engine {

Module::Module(Host& process, const DeviceInfo& target, ModuleRequest request)
    : host(process),
      device(target),
      input(request.input),
      binary_input(request.binary_input),
      hash(request.input.short_hex()),
      source_(std::move(request.source)),
      source_key_(source_hash(source_, request.input)),
      obstacle_(std::move(request.obstacle)) {
    if (binary_input) aliases_.push_back(binary_input->short_hex());
    add_spirv_alias();
}

// For a binary that an application cached while zeshim was not there to remember it.
void Module::add_spirv_alias() {
    if (!source_.native || !host.config.has_module_rules()) return;
    try {
        const std::optional<native::Origin> origin = native::read_origin(source_.inputs.at(0).code);
        if (origin && !origin->code_resized) {
            aliases_.push_back(Hash().add(origin->spirv).short_hex());
        }
    } catch (const FormatError&) {
        return;  // `program` gives the reason
    }
}

ModuleSource Module::replace_source(ModuleSource edited) {
    source_key_ = source_hash(edited);
    return std::exchange(source_, std::move(edited));
}

bool Module::awaits_own_binary() const {
    return source_.opencl_c || (source_.native && native::is_archive(source_.inputs.at(0).code));
}

void Module::settle_source(ByteView own_binary) {
    Bytes& code = source_.inputs.at(0).code;
    try {
        if (source_.opencl_c) {
            const std::optional<native::Origin> origin = native::read_origin(own_binary);
            if (!origin) return;
            code.assign(origin->spirv.begin(), origin->spirv.end());
            source_.opencl_c = false;
        } else if (native::is_native(own_binary) && !native::is_archive(own_binary)) {
            code = native::narrow_archive(code, own_binary);
        }
    } catch (const FormatError&) {
        return;  // `program` gives the reason
    }
    unreadable_ = false;
    obstacle_.reset();
    add_spirv_alias();
}

void Module::examine(bool has_imports, const std::function<Bytes()>& own_binary) {
    const std::shared_ptr<const Program> indexed = program();
    if (!indexed) return;
    obstacle_ = has_imports ? Reason{ReasonCode::imports, "the module imports symbols from another"}
                            : program_obstacle(*indexed);
    if (obstacle_) return;
    const std::vector<spirv::Variable> state = spirv::state_in_use(indexed->modules());
    if (!state.empty()) sharing_ = plan_sharing(state, own_binary());
}

void Module::prepare(Toolchain& toolchain, ByteView own_binary) {
    const std::lock_guard guard(lock_);
    if (is_prepared()) return;
    if (!own_binary.empty()) own_binary_ = Hash().add(own_binary);
    if (!source_.native) own_injected_option_ = injected_option(source_, own_binary);
    toolchain_ = &toolchain;
}

std::optional<Reason> Module::why_built_differently(const ModuleSource& candidate,
                                                    ByteView binary) const {
    const std::optional<std::string> injected = injected_option(candidate, binary);
    if (injected == own_injected_option_ || (!source_.native && !own_binary_)) return std::nullopt;
    return Reason{
        ReasonCode::not_possible,
        injected
            ? fmt::format("the driver added {}, which the original was built without", *injected)
            : fmt::format("the driver added {} to the original alone", *own_injected_option_)};
}

std::optional<Reason> Module::obstacle() const {
    const std::lock_guard guard(lock_);
    return obstacle_;
}

std::shared_ptr<const Program> Module::program() {
    const std::lock_guard guard(lock_);
    if (auto indexed = program_.lock()) return indexed;
    if (unreadable_ || source_.inputs.empty()) return nullptr;
    try {
        if (std::optional<Program> read = Program::read(source_)) {
            auto indexed = std::make_shared<const Program>(std::move(*read));
            program_ = indexed;
            return indexed;
        }
        obstacle_ = Reason{ReasonCode::no_spirv,
                           source_.opencl_c
                               ? "the module is OpenCL C, and the driver has given no SPIR-V for it"
                               : "the native binary carries no SPIR-V"};
    } catch (const FormatError& error) {
        obstacle_ = Reason{ReasonCode::unreadable, error.what()};
    }
    unreadable_ = true;
    return nullptr;
}

std::string Module::kernel_id(const std::string& name) const {
    return Hash(source_key_).add(device.pci_id).add(device.ip_version).add(name).short_hex();
}

Resolution Module::resolve(std::span<const std::string> names) const {
    return host.config.resolve(
        {.app = host.app,
         .device = &device,
         .module_hash = hash,
         .kernels = names,
         .module_aliases = aliases_,
         .kernel_id = [this](const std::string& name) { return kernel_id(name); }});
}

Decision Module::open_decision(const std::string& name, const Measurement& measured) const {
    Resolution resolution = resolve({&name, 1});
    return {.kernel = {.name = name,
                       .settings = std::move(resolution.settings),
                       .device = &device,
                       .before = measured.figures,
                       .required_group_items = measured.required_group_items},
            .rules = std::move(resolution.rules),
            .spill_rounded = measured.spill_rounded};
}

void Module::study(Decision& decision) {
    KernelCase& kernel = decision.kernel;
    kernel.device_ignores_sizes = toolchain().ignores_register_sizes;
    if (const std::shared_ptr<const Program> indexed = program()) {
        study_kernel(*indexed, toolchain().variables, kernel);
        decision.studied = true;
        const std::lock_guard guard(lock_);
        studied_program_ = indexed;
    }
    if (std::optional<Reason> of_module = obstacle()) {
        kernel.obstacle = std::move(of_module);
    } else if (std::optional<Reason> doubt = why_not_its_source(kernel.name)) {
        kernel.obstacle = std::move(doubt);
    }
}

const std::map<std::string, native::Kernel>& Module::recorded_kernels() {
    const std::lock_guard guard(lock_);
    if (!recorded_) recorded_ = native::kernels_by_name(source_.inputs.at(0).code);
    return *recorded_;
}

std::optional<Reason> Module::why_not_its_source(const std::string& name) {
    const std::shared_ptr<const Program> indexed = source_.native ? program() : nullptr;
    if (!indexed) return std::nullopt;
    const auto recorded = recorded_kernels().find(name);
    return zeshim::why_not_its_source(
        *indexed, name, recorded == recorded_kernels().end() ? nullptr : &recorded->second);
}

std::optional<Reason> Module::why_not_all_from_source() {
    const std::shared_ptr<const Program> indexed = source_.native ? program() : nullptr;
    if (!indexed) return std::nullopt;
    std::vector<std::string> names = indexed->kernel_names();
    for (const auto& [name, record] : recorded_kernels()) {
        if (!indexed->find_kernel(name)) names.push_back(name);
    }
    for (const std::string& name : names) {
        if (std::optional<Reason> doubt = why_not_its_source(name)) {
            doubt->detail += fmt::format(" ({}, in a module that is swapped whole)", name);
            return doubt;
        }
    }
    return std::nullopt;
}

std::optional<Signature> Module::signature(const std::string& name) {
    std::unique_lock guard(lock_);
    if (!signatures_) {
        guard.unlock();
        // All at once, so that the index need not be kept or made again.
        std::unordered_map<std::string, Signature> all;
        if (const std::shared_ptr<const Program> indexed = program()) {
            for (const Program::Part& part : indexed->parts) {
                for (const spirv::Kernel& kernel : part.module.kernels()) {
                    all.try_emplace(kernel.name, part.module.signature(kernel));
                }
            }
        }
        guard.lock();
        signatures_ = std::move(all);
    }
    const auto found = signatures_->find(name);
    return found == signatures_->end() ? std::nullopt : std::optional(found->second);
}

const spirv::Variable* Module::unshared_variable(const KernelCase& kernel) const {
    const auto found = std::ranges::find_if(kernel.variables, [&](const spirv::Variable& each) {
        return each.holds_state && sharing_.unshared.contains(each.symbol);
    });
    return found == kernel.variables.end() ? nullptr : &*found;
}

std::optional<Reason> Module::why_no_sibling(const KernelCase& kernel) const {
    if (const spirv::Variable* variable = unshared_variable(kernel)) {
        return Reason{ReasonCode::shared_state,
                      fmt::format("it reaches {}, which no sibling can share", variable->symbol)};
    }
    const std::lock_guard guard(lock_);
    for (const spirv::Variable& variable : kernel.variables) {
        if (variable.holds_state && sharing_.borrowed.contains(variable.symbol)) continue;
        if (exposed_.contains(variable.symbol) || exposed_.contains(variable.host_name)) {
            return Reason{ReasonCode::shared_state,
                          fmt::format("the host has the address of {}, which a sibling would copy",
                                      variable.symbol)};
        }
    }
    return std::nullopt;
}

bool Module::expose(std::string_view variable) {
    const std::lock_guard guard(lock_);
    return !variable.empty() && exposed_.emplace(variable).second;
}

std::shared_ptr<const Binary> Module::find_binary(const Hash& content) {
    const std::lock_guard guard(lock_);
    const auto found = binaries_.find(content.hex());
    return found == binaries_.end() ? nullptr : found->second.lock();
}

void Module::remember_binary(const std::shared_ptr<const Binary>& binary) {
    const std::lock_guard guard(lock_);
    binaries_[binary->hash.hex()] = binary;
}

std::shared_ptr<WholeBuild> Module::whole_build(const Hash& candidate) {
    const std::lock_guard guard(lock_);
    std::shared_ptr<WholeBuild>& build = whole_builds_[candidate.hex()];
    if (!build) build = std::make_shared<WholeBuild>();
    return build;
}

void Module::note(log::Note record) const {
    record.module_hash = hash;
    host.log_note(record);
}

}  // namespace zeshim::engine
