// An ordinary OpenCL program: client_opencl SOURCE OPTIONS [KERNEL GROUP]...
// It launches each kernel once, with the parameters of tests/kernels/pressure.h.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>

namespace {

void succeed(cl_int status, const std::string& what) {
    if (status != CL_SUCCESS) throw std::runtime_error(what + ": " + std::to_string(status));
}

template <typename Create, typename Release, typename... Arguments>
auto made(const char* what, Create create, Release release, Arguments... arguments) {
    cl_int status = CL_SUCCESS;
    auto* handle = create(arguments..., &status);
    succeed(status, what);
    return std::shared_ptr<std::remove_pointer_t<decltype(handle)>>(handle, release);
}

}  // namespace

int main(int argc, char** argv) try {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    succeed(argc > 2 ? clGetPlatformIDs(1, &platform, nullptr) : CL_INVALID_VALUE, "platform");
    succeed(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr), "device");
    const auto context =
        made("context", clCreateContext, clReleaseContext, nullptr, 1, &device, nullptr, nullptr);
    const auto queue = made("queue", clCreateCommandQueueWithProperties, clReleaseCommandQueue,
                            context.get(), device, nullptr);
    const auto buffer = made("buffer", clCreateBuffer, clReleaseMemObject, context.get(),
                             CL_MEM_READ_WRITE, 4 << 20, nullptr);

    std::ifstream file(argv[1]);
    const std::string source(std::istreambuf_iterator<char>(file), {});
    const char* text = source.c_str();
    const auto program = made("source", clCreateProgramWithSource, clReleaseProgram, context.get(),
                              1, &text, nullptr);
    succeed(clBuildProgram(program.get(), 1, &device, argv[2], nullptr, nullptr), "build");

    for (int next = 3; next + 1 < argc; next += 2) {
        const auto kernel =
            made("kernel", clCreateKernel, clReleaseKernel, program.get(), argv[next]);
        const std::array memory{buffer.get()};
        const cl_int rounds = 4;
        for (const cl_uint index : {0, 1}) {
            succeed(clSetKernelArg(kernel.get(), index, sizeof memory, memory.data()), "argument");
        }
        succeed(clSetKernelArg(kernel.get(), 2, sizeof rounds, &rounds), "argument");
        const std::size_t all = 1024;
        const std::size_t group = std::stoul(argv[next + 1]);
        succeed(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &all, &group, 0,
                                       nullptr, nullptr),
                "launch");
        succeed(clFinish(queue.get()), "finish");
    }
    std::puts("done");
} catch (const std::exception& error) {
    std::fprintf(stderr, "client: %s\n", error.what());
    return 1;
}
