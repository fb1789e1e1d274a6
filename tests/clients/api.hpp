#pragma once

#include <level_zero/ze_api.h>

// The clients are ordinary Level Zero programs: they use nothing of zeshim.
namespace client {

// ROW(table, table's type, entry): the function is ze<table><entry>.
#define CLIENT_FUNCTIONS(ROW)                                     \
    ROW(Driver, driver, Get)                                      \
    ROW(Driver, driver, GetExtensionFunctionAddress)              \
    ROW(Device, device, Get)                                      \
    ROW(Device, device, GetProperties)                            \
    ROW(Context, context, Create)                                 \
    ROW(Context, context, Destroy)                                \
    ROW(Mem, mem, AllocDevice)                                    \
    ROW(Mem, mem, AllocHost)                                      \
    ROW(Mem, mem, Free)                                           \
    ROW(Image, image, Create)                                     \
    ROW(Image, image, Destroy)                                    \
    ROW(Sampler, sampler, Create)                                 \
    ROW(Sampler, sampler, Destroy)                                \
    ROW(Module, module, Create)                                   \
    ROW(Module, module, Destroy)                                  \
    ROW(Module, module, DynamicLink)                              \
    ROW(Module, module, GetGlobalPointer)                         \
    ROW(Module, module, GetNativeBinary)                          \
    ROW(ModuleBuildLog, module_build_log, GetString)              \
    ROW(ModuleBuildLog, module_build_log, Destroy)                \
    ROW(Kernel, kernel, Create)                                   \
    ROW(Kernel, kernel, Destroy)                                  \
    ROW(Kernel, kernel, GetProperties)                            \
    ROW(Kernel, kernel, SetArgumentValue)                         \
    ROW(Kernel, kernel, SetGroupSize)                             \
    ROW(Kernel, kernel, SuggestGroupSize)                         \
    ROW(Kernel, kernel, SuggestMaxCooperativeGroupCount)          \
    ROW(EventPool, event_pool, Create)                            \
    ROW(EventPool, event_pool, Destroy)                           \
    ROW(Event, event, Create)                                     \
    ROW(Event, event, Destroy)                                    \
    ROW(CommandQueue, command_queue, Create)                      \
    ROW(CommandQueue, command_queue, Destroy)                     \
    ROW(CommandQueue, command_queue, ExecuteCommandLists)         \
    ROW(CommandQueue, command_queue, Synchronize)                 \
    ROW(CommandList, command_list, Create)                        \
    ROW(CommandList, command_list, CreateImmediate)               \
    ROW(CommandList, command_list, Close)                         \
    ROW(CommandList, command_list, Reset)                         \
    ROW(CommandList, command_list, Destroy)                       \
    ROW(CommandList, command_list, AppendLaunchKernel)            \
    ROW(CommandList, command_list, AppendLaunchCooperativeKernel) \
    ROW(CommandList, command_list, AppendLaunchKernelIndirect)    \
    ROW(CommandList, command_list, AppendLaunchMultipleKernelsIndirect)

// These types are from API 1.14, which the oldest supported headers lack.
struct GroupSize {
    uint32_t x, y, z;
};
struct CooperativeDescriptor {
    uint32_t stype = 0x20036;
    const void* next = nullptr;
    ze_bool_t cooperative = true;
};
using LaunchWithArguments = ze_result_t(ze_command_list_handle_t, ze_kernel_handle_t,
                                        ze_group_count_t, GroupSize, void**, const void*,
                                        ze_event_handle_t, uint32_t, ze_event_handle_t*);
using LaunchWithParameters = ze_result_t(ze_command_list_handle_t, ze_kernel_handle_t,
                                         const ze_group_count_t*, const void*, ze_event_handle_t,
                                         uint32_t, ze_event_handle_t*);

// A resolver is how a program reaches the loader's symbols. It returns null for an absent symbol.
using Resolver = void* (*)(const char* name);

struct Api {
    // With `use_tables`, only the zeGet*ProcAddrTable functions are resolved.
    Api(Resolver resolver, bool use_tables);

    // Returns one of the two newer launch calls from the command list's table, or null if the table
    // lacks it.
    [[nodiscard]] void* newer_table_entry(const char* name) const;

    Resolver resolve;
    decltype(&zeInit) Init = nullptr;
#define ROW(table, type, entry) decltype(&ze##table##entry) table##entry = nullptr;
    CLIENT_FUNCTIONS(ROW)
#undef ROW
};

// Throws, naming the call and the code, unless the call succeeded.
void check(ze_result_t result, const char* call);
#define CALL(function, ...) ::client::check(api_.function(__VA_ARGS__), "ze" #function)

// Runs the steps on the command line, which steps.cpp lists, and returns the exit status.
int run_steps(Resolver resolver, int argc, char** argv);

}  // namespace client
