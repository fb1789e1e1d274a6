#include "shim/driver/built_module.hpp"

#include <algorithm>

namespace zeshim {

Bytes BuiltModule::native_binary() const {
    std::size_t size = 0;
    check(api_->zeModuleGetNativeBinary(handle_, &size, nullptr), "zeModuleGetNativeBinary");
    Bytes binary(size);
    check(api_->zeModuleGetNativeBinary(handle_, &size, binary.data()), "zeModuleGetNativeBinary");
    return binary;
}

Bytes BuiltModule::binary_if_any() const {
    try {
        return native_binary();
    } catch (const DriverError&) {
        return {};
    }
}

Owned<ze_kernel_handle_t> BuiltModule::create_kernel(const std::string& name,
                                                     ze_kernel_flags_t flags) const {
    const ze_kernel_desc_t descriptor{
        .stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .flags = flags, .pKernelName = name.c_str()};
    ze_kernel_handle_t kernel = nullptr;
    check(api_->zeKernelCreate(handle_, &descriptor, &kernel), "zeKernelCreate");
    return own(kernel, api_->zeKernelDestroy);
}

engine::Measurement BuiltModule::measure(ze_kernel_handle_t kernel, const std::string& name) {
    NumberExtension max_group{.stype = stype_kernel_max_group};
    NumberExtension registers{.stype = stype_kernel_registers};
    ze_kernel_properties_t properties{.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    // One at a time: driver 22.43 never returns from a chain of two.
    for (NumberExtension* query : {&max_group, &registers}) {
        properties.pNext = query;
        check(api_->zeKernelGetProperties(kernel, &properties), "zeKernelGetProperties");
    }

    engine::Measurement measured{
        .figures = {.simd = properties.maxSubgroupSize,
                    .spill_bytes = properties.spillMemSize,
                    .private_bytes = properties.privateMemSize,
                    .local_bytes = properties.localMemSize},
        .argument_count = properties.numKernelArgs,
        // The drivers that leave the queries untouched are those that round.
        .spill_rounded = registers.number == 0};
    if (properties.requiredGroupSizeX != 0) {
        measured.required_group_items = properties.requiredGroupSizeX *
                                        std::max(properties.requiredGroupSizeY, 1U) *
                                        std::max(properties.requiredGroupSizeZ, 1U);
    }

    Figures& figures = measured.figures;
    // The driver reports no spill for the vector back end.
    if (const native::Kernel* record = figures.simd == 1U ? recorded(name) : nullptr) {
        figures.spill_bytes = std::max(figures.spill_bytes, record->figures.spill_bytes);
    }
    // On Xe-LP it reports no private memory that lies in scratch space.
    if (const native::Kernel* record = is_xe_lp(device_->family) ? recorded(name) : nullptr)
        figures.private_bytes = std::max(figures.private_bytes, record->figures.private_bytes);
    if (registers.number != 0) {
        figures.registers = registers.number;
    } else if (const native::Kernel* record = recorded(name)) {
        figures.registers = record->figures.registers;
    }
    figures.threads_per_eu = threads_per_eu(*device_, figures.registers.value_or(0));
    if (const native::Kernel* record = figures.threads_per_eu ? nullptr : recorded(name)) {
        figures.threads_per_eu = record->figures.threads_per_eu;
    }
    figures.max_group_items = group_limit(*device_, {.registers = figures.registers.value_or(0),
                                                     .simd = properties.maxSubgroupSize,
                                                     .threads_per_eu = figures.threads_per_eu,
                                                     .driver_limit = max_group.number});
    return measured;
}

const native::Kernel* BuiltModule::recorded(const std::string& name) {
    if (!recorded_) recorded_ = native::kernels_by_name(binary_if_any());
    const auto found = recorded_->find(name);
    return found == recorded_->end() ? nullptr : &found->second;
}

}  // namespace zeshim
