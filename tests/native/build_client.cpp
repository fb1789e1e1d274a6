// build_client SPIRV FLAGS OUTPUT [ID VALUE]
// Builds a module, saves its native binary, and prints the driver's figures for each kernel:
// "kernel NAME SIMD SPILL PRIVATE LOCAL".
#include <fmt/core.h>
#include <level_zero/ze_api.h>

#include <cstdio>
#include <string>

#include "base/file.hpp"

namespace {

void check(ze_result_t result) {
    if (result == ZE_RESULT_SUCCESS) return;
    throw std::runtime_error(fmt::format("driver error {:#x}", static_cast<unsigned>(result)));
}

ze_module_handle_t build(const ze_module_desc_t& description) {
    check(zeInit(0));
    std::uint32_t one = 1;
    ze_driver_handle_t driver = nullptr;
    check(zeDriverGet(&one, &driver));
    ze_device_handle_t device = nullptr;
    check(zeDeviceGet(driver, &one, &device));
    const ze_context_desc_t plain{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_context_handle_t context = nullptr;
    check(zeContextCreate(driver, &plain, &context));
    ze_module_handle_t module = nullptr;
    check(zeModuleCreate(context, device, &description, &module, nullptr));
    return module;
}

void print_figures(ze_module_handle_t module) {
    std::uint32_t count = 0;
    check(zeModuleGetKernelNames(module, &count, nullptr));
    std::vector<const char*> names(count);
    check(zeModuleGetKernelNames(module, &count, names.data()));
    for (const char* name : names) {
        const ze_kernel_desc_t description{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, name};
        ze_kernel_handle_t kernel = nullptr;
        check(zeKernelCreate(module, &description, &kernel));
        ze_kernel_properties_t figures{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
        check(zeKernelGetProperties(kernel, &figures));
        std::printf("kernel %s %u %u %u %u\n", name, figures.maxSubgroupSize, figures.spillMemSize,
                    figures.privateMemSize, figures.localMemSize);
        check(zeKernelDestroy(kernel));
    }
}

void run(const std::vector<std::string>& arguments) {
    const zeshim::Bytes code = zeshim::read_file(arguments.at(0), zeshim::max_module_bytes);
    const bool specialise = arguments.size() == 5;
    const auto id = static_cast<std::uint32_t>(specialise ? std::stoul(arguments[3]) : 0);
    const std::uint64_t value = specialise ? std::stoull(arguments[4]) : 0;
    const void* value_address = &value;
    const ze_module_constants_t constants{1, &id, &value_address};
    ze_module_handle_t module =
        build({ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr, ZE_MODULE_FORMAT_IL_SPIRV, code.size(),
               code.data(), arguments.at(1).c_str(), specialise ? &constants : nullptr});
    print_figures(module);
    std::size_t size = 0;
    check(zeModuleGetNativeBinary(module, &size, nullptr));
    zeshim::Bytes binary(size);
    check(zeModuleGetNativeBinary(module, &size, binary.data()));
    zeshim::write_file_atomically(arguments.at(2), binary);
    check(zeModuleDestroy(module));
}

}  // namespace

int main(int argc, char** argv) {
    try {
        run({argv + 1, argv + argc});
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
