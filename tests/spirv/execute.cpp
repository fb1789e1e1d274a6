// Runs kernels on the first OpenCL device: spirv_execute [MODULE KERNEL X Y Z OUTPUT]...
// Each takes (out, in, int rounds) and runs as 2 x 2 x 1 groups of X x Y x Z, or as two groups in a
// row if Y is 1. OUTPUT receives `out`.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr std::size_t buffer_floats = 1 << 17;
constexpr int arguments_per_job = 6;
constexpr cl_int rounds = 9;

void check(cl_int status, const std::string& what) {
    if (status != CL_SUCCESS) throw std::runtime_error(what + ": " + std::to_string(status));
}

template <typename Create, typename Release, typename... Arguments>
auto own(const char* what, Create create, Release release, Arguments... arguments) {
    cl_int status = CL_SUCCESS;
    auto* handle = create(arguments..., &status);
    check(status, what);
    return std::shared_ptr<std::remove_pointer_t<decltype(handle)>>(handle, release);
}

// In [-0.5, 0.5), with bits that also serve as random integers.
std::vector<float> input() {
    std::vector<float> values(buffer_floats);
    std::uint32_t state = 1;
    for (float& value : values) {
        state = state * 1664525 + 1013904223;
        value = static_cast<float>(state >> 8) / 16777259.0F - 0.5F;
    }
    return values;
}

auto build(cl_context context, cl_device_id device, const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    const std::vector<char> code(std::istreambuf_iterator<char>(file), {});
    auto program =
        own("load", clCreateProgramWithIL, clReleaseProgram, context, code.data(), code.size());
    const cl_int status =
        clBuildProgram(program.get(), 1, &device, "-cl-std=CL2.0", nullptr, nullptr);
    std::vector<char> log(1 << 16);
    clGetProgramBuildInfo(program.get(), device, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(),
                          nullptr);
    check(status, "build " + path + "\n" + log.data());
    return program;
}

void run_job(cl_context context, cl_command_queue queue, cl_program program, char** job) {
    const auto kernel = own("kernel", clCreateKernel, clReleaseKernel, program, job[1]);
    std::vector<float> out(buffer_floats);
    std::vector<float> in = input();
    const std::size_t bytes = buffer_floats * sizeof(float);
    const auto buffer = [&](std::vector<float>& data) {
        return own("buffer", clCreateBuffer, clReleaseMemObject, context, CL_MEM_COPY_HOST_PTR,
                   bytes, data.data());
    };
    const std::array buffers{buffer(out), buffer(in)};
    for (cl_uint number = 0; number < buffers.size(); ++number) {
        const std::array handle{buffers.at(number).get()};
        check(clSetKernelArg(kernel.get(), number, sizeof handle, handle.data()), "argument");
    }
    check(clSetKernelArg(kernel.get(), 2, sizeof rounds, &rounds), "argument");
    const std::array<std::size_t, 3> group{std::stoul(job[2]), std::stoul(job[3]),
                                           std::stoul(job[4])};
    const std::array<std::size_t, 3> all{2 * group[0], group[1] == 1 ? 1 : 2 * group[1], group[2]};
    check(clEnqueueNDRangeKernel(queue, kernel.get(), 3, nullptr, all.data(), group.data(), 0,
                                 nullptr, nullptr),
          "launch");
    check(clEnqueueReadBuffer(queue, buffers[0].get(), CL_TRUE, 0, bytes, out.data(), 0, nullptr,
                              nullptr),
          "read");
    std::ofstream(job[5], std::ios::binary).write(reinterpret_cast<const char*>(out.data()), bytes);
}

}  // namespace

int main(int argc, char** argv) try {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    check(clGetPlatformIDs(1, &platform, nullptr), "platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr), "device");
    const auto context =
        own("context", clCreateContext, clReleaseContext, nullptr, 1, &device, nullptr, nullptr);
    const auto queue = own("queue", clCreateCommandQueueWithProperties, clReleaseCommandQueue,
                           context.get(), device, nullptr);
    std::string built;
    decltype(build(nullptr, nullptr, "")) program;
    for (int first = 1; first + arguments_per_job <= argc; first += arguments_per_job) {
        if (built != argv[first]) program = build(context.get(), device, built = argv[first]);
        run_job(context.get(), queue.get(), program.get(), argv + first);
    }
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "spirv_execute: %s\n", error.what());
    return 1;
}
