#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "formats/module_source.hpp"
#include "shim/driver/level_zero.hpp"

namespace zeshim {

// A ModuleSource as zeModuleCreate takes it. It points into the source, and into itself.
class ModuleDescriptor {
public:
    explicit ModuleDescriptor(const ModuleSource& source) {
        arrays_.reserve(source.inputs.size());
        for (const ModuleInput& input : source.inputs) {
            sizes_.push_back(input.code.size());
            codes_.push_back(input.code.data());
            flags_.push_back(input.flags.c_str());
            arrays_.emplace_back(input.constants);
            constants_.push_back(input.constants.empty() ? nullptr : &arrays_.back().descriptor);
        }
        const bool has_constants = std::ranges::any_of(constants_, std::identity{});
        program_ = {.stype = ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
                    .count = static_cast<std::uint32_t>(codes_.size()),
                    .inputSizes = sizes_.data(),
                    .pInputModules = codes_.data(),
                    .pBuildFlags = flags_.data(),
                    .pConstants = has_constants ? constants_.data() : nullptr};
        module_ = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                   .pNext = source.program ? &program_ : nullptr,
                   .format = source.native ? ZE_MODULE_FORMAT_NATIVE : ZE_MODULE_FORMAT_IL_SPIRV,
                   .inputSize = sizes_.at(0),
                   .pInputModule = codes_.at(0),
                   .pBuildFlags = source.flags.c_str(),
                   .pConstants = constants_.at(0)};
        if (source.opencl_c)
            module_.format = static_cast<ze_module_format_t>(module_format_opencl_c);
    }
    ModuleDescriptor(const ModuleDescriptor&) = delete;
    ModuleDescriptor& operator=(const ModuleDescriptor&) = delete;

    const ze_module_desc_t* get() const { return &module_; }

private:
    struct ConstantArrays {
        explicit ConstantArrays(const std::vector<SpecConstant>& constants) {
            for (const SpecConstant& constant : constants) {
                ids.push_back(constant.id);
                values.push_back(&constant.value);
            }
            descriptor = {static_cast<std::uint32_t>(ids.size()), ids.data(), values.data()};
        }

        std::vector<std::uint32_t> ids;
        std::vector<const void*> values;
        ze_module_constants_t descriptor{};
    };

    // Each vector has one item for each input.
    std::vector<std::size_t> sizes_;
    std::vector<const std::uint8_t*> codes_;
    std::vector<const char*> flags_;
    std::vector<ConstantArrays> arrays_;
    std::vector<const ze_module_constants_t*> constants_;

    ze_module_program_exp_desc_t program_{};
    ze_module_desc_t module_{};
};

}  // namespace zeshim
