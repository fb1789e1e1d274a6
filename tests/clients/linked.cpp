// Reaches the loader by linking to it: as a program, or as the plugin of client_plugin.

#include <level_zero/ze_ddi.h>

#include <map>
#include <string_view>

#include "tests/clients/api.hpp"

// Declared under other names, since newer headers declare them with their own types.
extern "C" {
client::LaunchWithArguments with_arguments __asm__("zeCommandListAppendLaunchKernelWithArguments");
client::LaunchWithParameters with_parameters __asm__(
    "zeCommandListAppendLaunchKernelWithParameters");
}

namespace {

// Calls, unlike addresses, are bound at first use: the program starts on a loader that lacks them.
ze_result_t call_with_arguments(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                ze_group_count_t count, client::GroupSize size, void** arguments,
                                const void* next, ze_event_handle_t signal, uint32_t wait_count,
                                ze_event_handle_t* waits) {
    return with_arguments(list, kernel, count, size, arguments, next, signal, wait_count, waits);
}

ze_result_t call_with_parameters(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                 const ze_group_count_t* count, const void* next,
                                 ze_event_handle_t signal, uint32_t wait_count,
                                 ze_event_handle_t* waits) {
    return with_parameters(list, kernel, count, next, signal, wait_count, waits);
}

void* resolve(const char* name) {
    std::map<std::string_view, void*> symbols;
#define ADD(name, function) symbols[name] = reinterpret_cast<void*>(&(function));
#define ROW(table, type, entry)               \
    ADD("ze" #table #entry, ze##table##entry) \
    ADD("zeGet" #table "ProcAddrTable", zeGet##table##ProcAddrTable)
    CLIENT_FUNCTIONS(ROW)
    ADD("zeInit", zeInit)
    ADD("zeCommandListAppendLaunchKernelWithArguments", call_with_arguments)
    ADD("zeCommandListAppendLaunchKernelWithParameters", call_with_parameters)
    return symbols[name];
}

}  // namespace

__attribute__((visibility("default"))) int main(int argc, char** argv) {
    return client::run_steps(resolve, argc, argv);
}
