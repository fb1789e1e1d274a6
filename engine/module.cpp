#include "engine/module.hpp"

#include <utility>

#include "base/type_name.hpp"
#include "formats/native/container.hpp"

namespace zeshim::engine {

Module::Module(Host& process, const DeviceInfo& target, ModuleRequest request)
    : host(process),
      device(target),
      input(request.input),
      binary_input(request.binary_input),
      hash(request.input.short_hex()),
      source_(std::move(request.source)),
      source_key_(source_hash(source_, request.input)),
      source_code_(request.input),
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
    source_code_ = code_hash(edited);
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
            source_code_ = code_hash(source_);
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
    language_ = indexed->traits().language;
    find_places(*indexed);
    obstacle_ = has_imports ? Reason{ReasonCode::imports, "the module imports symbols from another"}
                            : program_obstacle(*indexed);
    if (obstacle_) return;
    const std::vector<spirv::Variable> state = spirv::state_in_use(indexed->modules());
    if (!state.empty()) sharing_ = plan_sharing(state, own_binary());
}

void Module::find_places(const Program& program) {
    for (const Program::Part& part : program.parts) {
        for (const spirv::Kernel& kernel : part.module.kernels()) {
            if (!may_hold_lambda(kernel.name)) continue;
            try {
                if (auto place = part.module.lambda_place(kernel))
                    places_.emplace(kernel.name, *place);
            } catch (const FormatError&) {
                return;  // the kernels keep their names
            }
        }
    }
}

std::optional<std::string> Module::place_of(const std::string& name) const {
    const auto found = places_.find(name);
    return found == places_.end() ? std::nullopt : std::optional(found->second);
}

void Module::prepare(Toolchain& toolchain, Bytes original) {
    original_ = std::make_unique<const native::Binary>(std::move(original));

    toolchain_ = &toolchain;
}

const native::Kernel* Module::original_record(const std::string& name) {
    const std::lock_guard guard(lock_);
    if (!recorded_) recorded_ = native::kernels_by_name(original_->code);
    const auto found = recorded_->find(name);
    return found == recorded_->end() ? nullptr : &found->second;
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
         .kernel_id = [this](const std::string& name) { return kernel_id(name); },
         .script = host.script,
         .place = [this](const std::string& name) { return place_of(name); }});
}

Decision Module::open_decision(const std::string& name, const Measurement& measured) const {
    Resolution resolution = resolve({&name, 1});
    // A call stack comes with private memory.
    if (host.only_lists && measured.figures.private_bytes == 0U)
        resolution.settings.machine_code.enabled = false;
    return {.kernel = {.name = name,
                       .settings = std::move(resolution.settings),
                       .device = &device,
                       .before = measured.figures,
                       .required_group_items = measured.required_group_items},
            .rules = std::move(resolution.rules),
            .spill_rounded = measured.spill_rounded,
            .language = language_of(name, language_),
            .place = place_of(name)};
}

const Program& Module::program_to_build() {
    const std::shared_ptr<const Program> indexed = program();
    if (!indexed) throw FormatError(obstacle().value_or(Reason{}).detail);
    const std::lock_guard guard(lock_);
    kept_program_ = indexed;
    return *indexed;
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

std::shared_ptr<const native::Binary> Module::load_binary(const Hash& content, SharedUse& use) {
    std::unique_lock guard(lock_);
    if (auto held = binaries_[content.hex()].lock()) return held;
    guard.unlock();
    std::shared_ptr<const native::Binary> binary;
    const auto take = [&](Bytes code) {
        binary = std::make_shared<const native::Binary>(std::move(code));
        return binary->hash == content;
    };
    if (!host.cache.find(content, take, use)) return nullptr;
    guard.lock();
    binaries_[content.hex()] = binary;
    return binary;
}

void Module::note(log::Note record) const {
    record.module_hash = hash;
    host.log_note(record);
}

}  // namespace zeshim::engine
