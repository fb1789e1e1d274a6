#include "shim/driver/module_build.hpp"

#include <fmt/core.h>

#include <cstring>

#include "base/large_stack.hpp"
#include "base/signal_mask.hpp"
#include "formats/native/binary.hpp"
#include "formats/spirv/module.hpp"
#include "shim/driver/module_descriptor.hpp"
#include "shim/own_work.hpp"

namespace zeshim {
namespace {

struct InputView {
    ByteView code;
    const char* flags;
    const ze_module_constants_t* constants;
};

ByteView view(const std::uint8_t* code, std::size_t size) { return {code, code ? size : 0}; }

const ze_module_program_exp_desc_t* program_descriptor(const ze_module_desc_t& descriptor) {
    const auto* program = static_cast<const ze_module_program_exp_desc_t*>(descriptor.pNext);
    const bool usable = program && program->stype == ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC &&
                        descriptor.format == ZE_MODULE_FORMAT_IL_SPIRV && program->count != 0 &&
                        program->pInputModules && program->inputSizes;
    return usable ? program : nullptr;
}

std::vector<InputView> input_views(const ze_module_desc_t& descriptor) {
    const ze_module_program_exp_desc_t* program = program_descriptor(descriptor);
    if (!program) {
        return {{view(descriptor.pInputModule, descriptor.inputSize), "", descriptor.pConstants}};
    }
    std::vector<InputView> views;
    for (std::uint32_t i = 0; i < program->count; ++i) {
        views.push_back({view(program->pInputModules[i], program->inputSizes[i]),
                         program->pBuildFlags ? program->pBuildFlags[i] : nullptr,
                         program->pConstants ? program->pConstants[i] : nullptr});
    }
    return views;
}

bool is_opencl_c(const ze_module_desc_t& descriptor) {
    return static_cast<std::uint32_t>(descriptor.format) == module_format_opencl_c;
}

std::optional<Reason> why_not_copied(const ze_module_desc_t& descriptor, std::size_t bytes) {
    if (descriptor.format != ZE_MODULE_FORMAT_IL_SPIRV &&
        descriptor.format != ZE_MODULE_FORMAT_NATIVE && !is_opencl_c(descriptor)) {
        return Reason{ReasonCode::no_spirv,
                      fmt::format("the module's format is {}",
                                  static_cast<std::uint32_t>(descriptor.format))};
    }
    const ze_module_program_exp_desc_t* program = program_descriptor(descriptor);
    if (const void* unknown = program ? program->pNext : descriptor.pNext) {
        const auto type = static_cast<const NumberExtension*>(unknown)->stype;
        return Reason{ReasonCode::unknown_extension,
                      fmt::format("the descriptor has an extension {:#x}", type)};
    }
    if (bytes > max_module_bytes) {
        return Reason{
            ReasonCode::module_too_large,
            fmt::format("the module has {} bytes; the limit is {}", bytes, max_module_bytes)};
    }
    return std::nullopt;
}

// The values come without sizes; the SPIR-V has those.
std::vector<SpecConstant> read_constants(const InputView& input) {
    const ze_module_constants_t* given = input.constants;
    if (!given || given->numConstants == 0) return {};
    if (!given->pConstantIds || !given->pConstantValues) throw FormatError("constants are null");

    const spirv::Module module(input.code);
    std::vector<SpecConstant> constants;
    for (std::uint32_t i = 0; i < given->numConstants; ++i) {
        SpecConstant constant{.id = given->pConstantIds[i]};
        const auto size = module.spec_constant_size(constant.id);
        if (!size || *size > sizeof constant.value || !given->pConstantValues[i]) {
            throw FormatError(
                fmt::format("specialisation constant {} cannot be read", constant.id));
        }
        std::memcpy(&constant.value, given->pConstantValues[i], *size);
        constants.push_back(constant);
    }
    return constants;
}

ModuleSource copy_source(const ze_module_desc_t& descriptor, const std::vector<InputView>& views) {
    ModuleSource source{.native = descriptor.format == ZE_MODULE_FORMAT_NATIVE,
                        .program = program_descriptor(descriptor) != nullptr,
                        .flags = descriptor.pBuildFlags ? descriptor.pBuildFlags : "",
                        .opencl_c = is_opencl_c(descriptor)};
    const bool takes_constants = !source.native && !source.opencl_c;
    for (const InputView& input : views) {
        source.inputs.push_back(
            {.code = Bytes(input.code.begin(), input.code.end()),
             .flags = input.flags ? input.flags : "",
             .constants = takes_constants ? read_constants(input) : std::vector<SpecConstant>{}});
    }
    return source;
}

}  // namespace

engine::ModuleRequest read_descriptor(const ze_module_desc_t& descriptor) {
    engine::ModuleRequest request;
    const std::vector<InputView> views = input_views(descriptor);
    std::size_t bytes = 0;
    for (const InputView& input : views) {
        request.input.add(input.code);
        bytes += input.code.size();
    }
    request.obstacle = why_not_copied(descriptor, bytes);
    if (request.obstacle) return request;
    try {
        request.source = copy_source(descriptor, views);
    } catch (const FormatError& error) {
        request.obstacle = Reason{ReasonCode::unreadable, error.what()};
    }
    return request;
}

Build build_module(const Api& api, ze_context_handle_t context, ze_device_handle_t device,
                   const ModuleSource& source, BuildLog log) {
    // The compiler catches a crash of its own and leaves that signal blocked, so a second one would
    // kill the process. The shim's builds neither depend on that one chance nor use it up.
    const auto catchable = SignalMask::unblock({SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT});
    const OwnWork scope;
    const ModuleDescriptor descriptor(source);
    ze_module_handle_t module = nullptr;
    ze_module_build_log_handle_t build_log = nullptr;
    const ze_result_t result = api.zeModuleCreate(context, device, descriptor.get(), &module,
                                                  log == BuildLog::wanted ? &build_log : nullptr);
    return {result, own(result == ZE_RESULT_SUCCESS ? module : nullptr, api.zeModuleDestroy),
            own(build_log, api.zeModuleBuildLogDestroy)};
}

Build load_binary(const Api& api, ze_context_handle_t context, ze_device_handle_t device,
                  const Bytes& binary, BuildLog log) {
    ModuleSource source{.native = true};
    // A driver that has the SPIR-V may drop the code, and silently compile that with other options.
    source.inputs.push_back({.code = native::without_spirv(binary)});
    Build made;
    run_on_large_stack([&] { made = build_module(api, context, device, source, log); });
    check(made.result, "zeModuleCreate");
    return made;
}

std::string read_build_log(const Api& api, ze_module_build_log_handle_t log) {
    std::size_t size = 0;
    if (!log || api.zeModuleBuildLogGetString(log, &size, nullptr) != ZE_RESULT_SUCCESS) return {};
    std::string content(size, '\0');
    check(api.zeModuleBuildLogGetString(log, &size, content.data()), "zeModuleBuildLogGetString");
    return content.substr(0, content.find('\0'));
}

}  // namespace zeshim
