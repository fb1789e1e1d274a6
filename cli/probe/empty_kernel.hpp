#pragma once

#include <spirv/unified1/spirv.hpp>

#include "formats/module_source.hpp"

namespace zeshim::cli {

inline constexpr const char* empty_kernel_name = "nop";

// SPIR-V for `kernel void nop() {}`.
inline ModuleSource empty_kernel() {
    enum Id : std::uint32_t { function = 1, void_type, function_type, label, bound };
    constexpr std::uint32_t version_1_0 = 0x10000;
    constexpr std::uint32_t name = 'n' | 'o' << 8 | 'p' << 16;
    std::vector<std::uint32_t> words{spv::MagicNumber, version_1_0, 0, bound, 0};
    const auto add = [&](spv::Op op, std::initializer_list<std::uint32_t> operands) {
        words.push_back(static_cast<std::uint32_t>(operands.size() + 1) << spv::WordCountShift |
                        op);
        words.insert(words.end(), operands);
    };
    add(spv::OpCapability, {spv::CapabilityAddresses});
    add(spv::OpCapability, {spv::CapabilityKernel});
    add(spv::OpMemoryModel, {spv::AddressingModelPhysical64, spv::MemoryModelOpenCL});
    add(spv::OpEntryPoint, {spv::ExecutionModelKernel, function, name});
    add(spv::OpSource, {spv::SourceLanguageOpenCL_C, 200000});
    add(spv::OpTypeVoid, {void_type});
    add(spv::OpTypeFunction, {function_type, void_type});
    add(spv::OpFunction, {void_type, function, spv::FunctionControlMaskNone, function_type});
    add(spv::OpLabel, {label});
    add(spv::OpReturn, {});
    add(spv::OpFunctionEnd, {});

    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(words.data());
    return {.inputs = {{.code = Bytes(bytes, bytes + words.size() * sizeof words[0])}}};
}

}  // namespace zeshim::cli
