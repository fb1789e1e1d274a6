#include "tests/fake_driver/executor.hpp"

namespace zeshim::fake {

std::uint64_t* Module::address_of(const Variable& variable) {
    if (variable.is_imported) {
        const auto bound = source.addresses.find(variable.name);
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        return bound == source.addresses.end() ? nullptr
                                               : reinterpret_cast<std::uint64_t*>(bound->second);
    }
    const std::size_t words = variable.bytes / sizeof serial + 1;
    std::uint64_t* const address =
        storage.try_emplace(variable.name, words, executor() ? 0 : serial).first->second.data();
    context->allocations[address] = allocations.at(variable.is_constant ? 1 : 0);
    return address;
}

}  // namespace zeshim::fake

namespace zeshim::fake::impl {
namespace {

struct BuildLog : Object {
    std::string text;
};

void add_input(Module& module, ByteView code, const char* flags,
               const ze_module_constants_t* constants) {
    module.source.inputs.emplace_back(code.begin(), code.end());
    // Like the real driver, with no space between.
    if (flags != nullptr) module.source.flags += flags;
    read_spirv(code, module.program);
    for (std::uint32_t i = 0; constants != nullptr && i < constants->numConstants; ++i) {
        const std::uint32_t id = constants->pConstantIds[i];
        const auto size = module.program.constant_sizes.find(id);
        if (size == module.program.constant_sizes.end()) {
            throw Refusal{ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "error: no such constant"};
        }
        std::memcpy(&module.source.constants[id], constants->pConstantValues[i], size->second);
    }
}

void read_inputs(Module& module, const ze_module_desc_t& desc) {
    const auto* program = find_in_chain<const ze_module_program_exp_desc_t>(
        desc.pNext, ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC);
    if (program != nullptr) {
        if (desc.pBuildFlags != nullptr) module.source.flags = desc.pBuildFlags;
        for (std::uint32_t i = 0; i < program->count; ++i) {
            add_input(module, {program->pInputModules[i], program->inputSizes[i]},
                      program->pBuildFlags != nullptr ? program->pBuildFlags[i] : nullptr,
                      program->pConstants != nullptr ? program->pConstants[i] : nullptr);
        }
        return;
    }
    require(desc.pInputModule != nullptr, ZE_RESULT_ERROR_INVALID_NULL_POINTER);
    const ByteView input{desc.pInputModule, desc.inputSize};
    if (desc.format == ZE_MODULE_FORMAT_NATIVE) {
        module.source = read_binary(input);
        for (const Bytes& code : module.source.inputs) read_spirv(code, module.program);
    } else {
        require(desc.format == ZE_MODULE_FORMAT_IL_SPIRV, ZE_RESULT_ERROR_INVALID_ENUMERATION);
        add_input(module, input, desc.pBuildFlags, desc.pConstants);
    }
}

void resolve_imports(Program& importer, const Program& exporter) {
    for (const std::string& name : exporter.exports) importer.imports.erase(name);
}

std::string spill_warnings(const Program& program) {
    std::string text;
    for (const Code& kernel : program.kernels) {
        if (kernel.variant.spill != 0) text += "warning: " + kernel.name + " spills\n";
    }
    return text;
}

void record_build(const Module& module, bool native) {
    if (!script().keep_history) return;
    Build build{
        native, module.source.flags, module.source.constants, {}, module.source.inputs.size()};
    for (const Code& kernel : module.program.kernels) build.kernels.push_back(kernel.name);
    record().builds.push_back(build);
}

}  // namespace

ze_result_t module_create(ze_context_handle_t context, ze_device_handle_t device,
                          const ze_module_desc_t* desc, ze_module_handle_t* handle,
                          ze_module_build_log_handle_t* log_handle) {
    const auto owner = get<Context>(context);
    get<Device>(device);
    require(desc != nullptr && handle != nullptr, ZE_RESULT_ERROR_INVALID_NULL_POINTER);
    const bool native = desc->format == ZE_MODULE_FORMAT_NATIVE;
    publish(script());
    if (!native) worker_compiles();
    const auto module = std::make_shared<Module>();
    const auto log = std::make_shared<BuildLog>();
    module->context = owner;
    module->serial = record().calls["zeModuleCreate"];
    ze_result_t result = ZE_RESULT_SUCCESS;
    try {
        read_inputs(*module, *desc);
        const char* const tuning = std::getenv("IGC_VISAOptions");
        if (!native) module->source.flags += script().injected_option + (tuning ? tuning : "");
        resolve_imports(module->program, module->program);
        for (const Variable& variable : module->program.variables) {
            if (variable.is_imported && !module->source.addresses.contains(variable.name)) {
                module->program.imports.insert(variable.name);
            }
        }
        compile(module->program, module->source.flags, script());
        if (!native) log->text = spill_warnings(module->program);
        hand_out(module, handle);
    } catch (const Refusal& refusal) {
        result = refusal.code;
        log->text = refusal.log;
    }
    record_build(*module, native);
    if (log_handle != nullptr) hand_out(log, log_handle);
    return result;
}

// On upstream i915, freeing an allocation removes one residency entry for each engine.
ze_result_t module_destroy(ze_module_handle_t module) {
    for (const auto& allocation : get<Module>(module)->allocations) {
        if (allocation->residency_entries > 1) report_misuse("a freed allocation stays resident");
    }
    return destroy<Module>(module);
}

ze_result_t module_link(std::uint32_t count, ze_module_handle_t* modules,
                        ze_module_build_log_handle_t* log) {
    if (log != nullptr) hand_out(std::make_shared<BuildLog>(), log);
    for (ze_module_handle_t importer : std::span(modules, count)) {
        Program& program = get<Module>(importer)->program;
        for (ze_module_handle_t exporter : std::span(modules, count)) {
            resolve_imports(program, get<Module>(exporter)->program);
        }
        require(program.imports.empty(), ZE_RESULT_ERROR_MODULE_LINK_FAILURE);
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t module_binary(ze_module_handle_t handle, std::size_t* size, std::uint8_t* binary) {
    const auto module = get<Module>(handle);
    return enumerate(write_binary(module->source, module->program, script()), size, binary);
}

ze_result_t module_global(ze_module_handle_t handle, const char* name, std::size_t* size,
                          void** pointer) {
    const auto module = get<Module>(handle);
    const auto& variables = module->program.variables;
    const auto variable = std::ranges::find_if(variables, [&](const Variable& each) {
        return !each.is_imported && (each.name == name || each.host_name == name);
    });
    require(variable != variables.end(), ZE_RESULT_ERROR_INVALID_ARGUMENT);
    if (size != nullptr) *size = variable->bytes;
    if (pointer != nullptr) *pointer = module->address_of(*variable);
    return ZE_RESULT_SUCCESS;
}

ze_result_t module_kernel_names(ze_module_handle_t module, std::uint32_t* count,
                                const char** names) {
    std::vector<const char*> all;
    for (const Code& kernel : get<Module>(module)->program.kernels) {
        all.push_back(kernel.name.c_str());
    }
    return enumerate(all, count, names);
}

ze_result_t module_properties(ze_module_handle_t module, ze_module_properties_t* properties) {
    const bool imports = !get<Module>(module)->program.imports.empty();
    properties->flags = imports ? ZE_MODULE_PROPERTY_FLAG_IMPORTS : 0;
    return ZE_RESULT_SUCCESS;
}

ze_result_t build_log_destroy(ze_module_build_log_handle_t log) { return destroy<BuildLog>(log); }

ze_result_t build_log_text(ze_module_build_log_handle_t log, std::size_t* size, char* text) {
    return enumerate(get<BuildLog>(log)->text + '\0', size, text);
}

}  // namespace zeshim::fake::impl
