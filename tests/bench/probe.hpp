#pragma once

#include <dlfcn.h>
#include <level_zero/ze_api.h>
#include <malloc.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <vector>

// Helpers that the benchmarks' Level Zero programs share. The programs end without cleaning up.
namespace probe {

inline void check(ze_result_t result, const char* call) {
    if (result == ZE_RESULT_SUCCESS) return;
    std::fprintf(stderr, "%s returned %#x\n", call, result);
    std::_Exit(1);
}
#define CHECKED(call) ::probe::check(call, #call)

// Returns the loader's own function even under the shim, so that one process can measure a call
// with and without the shim.
template <typename Function>
Function* past_shim(const char* name) {
    const auto lookup =
        reinterpret_cast<decltype(&dlsym)>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"));
    return reinterpret_cast<Function*>(lookup(dlopen("libze_loader.so.1", RTLD_LAZY), name));
}
#define BARE(function) ::probe::past_shim<decltype(function)>(#function)

// Returns processor time, which other programs on the machine disturb less than the wall clock.
inline double milliseconds(clockid_t clock = CLOCK_THREAD_CPUTIME_ID) {
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

inline double heap_bytes() {
    return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd);
}

inline double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

inline std::vector<uint8_t> read_file(const std::string& path) {
    std::vector<uint8_t> bytes;
    FILE* file = std::fopen(path.c_str(), "rb");
    if (!file) check(ZE_RESULT_ERROR_INVALID_ARGUMENT, path.c_str());
    for (int c = std::fgetc(file); c != EOF; c = std::fgetc(file)) bytes.push_back(c);
    std::fclose(file);
    return bytes;
}

struct Gpu {
    Gpu() {
        uint32_t one = 1;
        ze_driver_handle_t driver = nullptr;
        CHECKED(zeInit(0));
        CHECKED(zeDriverGet(&one, &driver));
        CHECKED(zeDeviceGet(driver, &one, &device));
        const ze_context_desc_t descriptor{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
        CHECKED(zeContextCreate(driver, &descriptor, &context));
    }

    // `code` is SPIR-V or a native binary.
    ze_module_handle_t module(const std::vector<uint8_t>& code, const std::string& flags = "",
                              decltype(&zeModuleCreate) create = zeModuleCreate) const {
        const bool spirv = code.at(0) == 0x03;
        const ze_module_desc_t descriptor{
            .stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
            .format = spirv ? ZE_MODULE_FORMAT_IL_SPIRV : ZE_MODULE_FORMAT_NATIVE,
            .inputSize = code.size(),
            .pInputModule = code.data(),
            .pBuildFlags = flags.c_str()};
        ze_module_handle_t made = nullptr;
        CHECKED(create(context, device, &descriptor, &made, nullptr));
        return made;
    }

    static ze_kernel_handle_t kernel(ze_module_handle_t module, const std::string& name,
                                     decltype(&zeKernelCreate) create = zeKernelCreate) {
        const ze_kernel_desc_t descriptor{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                          .pKernelName = name.c_str()};
        ze_kernel_handle_t made = nullptr;
        CHECKED(create(module, &descriptor, &made));
        return made;
    }

    ze_device_handle_t device = nullptr;
    ze_context_handle_t context = nullptr;
};

}  // namespace probe
