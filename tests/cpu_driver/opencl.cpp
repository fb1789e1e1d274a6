#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <cstdio>

#include "tests/cpu_driver/cpu_driver.hpp"

namespace zeshim::fake {
namespace {

void check_opencl(cl_int status, const std::string& what) {
    if (status == CL_SUCCESS) return;
    report_misuse(what + " failed in OpenCL: " + std::to_string(status));
    throw Refusal{ZE_RESULT_ERROR_DEVICE_LOST};
}

template <typename Create, typename... Arguments>
auto create(const char* what, Create function, Arguments... arguments) {
    cl_int status = CL_SUCCESS;
    auto* handle = function(arguments..., &status);
    check_opencl(status, what);
    return handle;
}

// Never released: the runtime may be gone before the application's last call.
struct Cpu {
    Cpu() {
        cl_platform_id platform = nullptr;
        check_opencl(clGetPlatformIDs(1, &platform, nullptr), "finding a platform");
        check_opencl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr),
                     "finding a CPU");
        context = create("a context", clCreateContext, nullptr, 1, &device, nullptr, nullptr);
        queue = create("a queue", clCreateCommandQueueWithProperties, context, device, nullptr);
    }

    cl_device_id device = nullptr;
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;
};

// Only at a module's first launch, so workers need no OpenCL.
cl_program program_of(const Cpu& cpu, Module& module) {
    if (module.executable != nullptr) return static_cast<cl_program>(module.executable);
    const Bytes code = with_placed_variables(module);
    cl_program program =
        create("loading", clCreateProgramWithIL, cpu.context, code.data(), code.size());
    for (const auto& [id, value] : module.source.constants) {
        check_opencl(clSetProgramSpecializationConstant(
                         program, id, module.program.constant_sizes.at(id), &value),
                     "a constant");
    }
    const cl_int status = clBuildProgram(program, 1, &cpu.device, "", nullptr, nullptr);
    std::string log(1 << 16, '\0');
    clGetProgramBuildInfo(program, cpu.device, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(),
                          nullptr);
    check_opencl(status, log.substr(0, log.find('\0')) + "\nbuilding");
    module.executable = program;
    return program;
}

// As on a GPU, one that was never set is zero.
cl_int set_cpu_argument(cl_kernel kernel, cl_uint index, const Type& type, Bytes value) {
    value.resize(type.size());
    if (type.is_value()) return clSetKernelArg(kernel, index, value.size(), value.data());
    if (type.kind == Type::local) {
        std::size_t size = 0;
        std::memcpy(&size, value.data(), sizeof size);
        return clSetKernelArg(kernel, index, size, nullptr);
    }
    void* address = nullptr;
    std::memcpy(static_cast<void*>(&address), value.data(), sizeof address);
    return clSetKernelArgSVMPointer(kernel, index, address);
}

}  // namespace

void run_on_cpu(const Command& launch) {
    static const Cpu cpu;
    const Code& code = *launch.code;
    const std::unique_ptr<std::remove_pointer_t<cl_kernel>, decltype(&clReleaseKernel)> kernel(
        create("a kernel", clCreateKernel, program_of(cpu, *launch.module), code.name.c_str()),
        clReleaseKernel);
    for (cl_uint index = 0; index < code.arguments.size(); ++index) {
        check_opencl(set_cpu_argument(kernel.get(), index, code.arguments[index],
                                      launch.state.arguments[index]),
                     "argument " + std::to_string(index) + " of " + code.name);
    }
    std::array<std::size_t, 3> offset{};
    std::array<std::size_t, 3> all{};
    std::array<std::size_t, 3> group{};
    for (std::size_t side = 0; side < all.size(); ++side) {
        offset[side] = launch.state.offset[side];
        group[side] = launch.state.group[side];
        all[side] = group[side] * launch.count[side];
    }
    check_opencl(clEnqueueNDRangeKernel(cpu.queue, kernel.get(), all.size(), offset.data(),
                                        all.data(), group.data(), 0, nullptr, nullptr),
                 "launching " + code.name);
    check_opencl(clFinish(cpu.queue), "running " + code.name);
}

}  // namespace zeshim::fake
