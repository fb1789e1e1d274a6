#pragma once

#include <level_zero/ze_api.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cli/process/trace.hpp"
#include "formats/module_source.hpp"

namespace zeshim::cli {

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::function<void(Handle)>>;

// Lets the command use Level Zero through the shim, as an application does. This class loads the
// shim and the loader itself, and calls the shim's hooks by address: preloading would take an exec,
// which loses a dynamic linker that the user chose. Neither library is ever unloaded. A failure
// throws CommandError.
class LevelZero {
public:
    struct Gpu {
        ze_device_handle_t device = nullptr;
        Owned<ze_context_handle_t> context;
        std::string family;
        std::uint32_t hardware_threads = 0;
    };

    // `simulated_family` is empty for the machine's own GPUs.
    LevelZero(const std::string& shim_path, std::string simulated_family, Trace& trace);

    // Throws if there is no GPU, or if the driver cannot simulate the family that was asked for.
    std::vector<Gpu> gpus();
    Trace& trace() { return trace_; }

    // Returns null if the source is OpenCL C and the driver does not take that language.
    Owned<ze_module_handle_t> create_module(const Gpu& gpu, const ModuleSource& source);
    bool has_imports(ze_module_handle_t module);
    Bytes native_binary(ze_module_handle_t module);
    void link(ze_module_handle_t importer, ze_module_handle_t exporter);
    std::vector<std::string> kernel_names(ze_module_handle_t module);
    Owned<ze_kernel_handle_t> create_kernel(ze_module_handle_t module, const std::string& name);
    void wait_for_decision(ze_kernel_handle_t kernel);

    // Appends a launch to a list that is never executed. The kernel must have no arguments. A
    // refusal of the launch does not count as a failure.
    void append_launch_with_arguments(const Gpu& gpu, ze_kernel_handle_t kernel);

    // Describes how `run` launches a kernel that takes (global uint* data, uint number). `data`
    // begins with a table, and each word after the table gets one work-item.
    struct Launches {
        std::size_t table_words = 0;
        std::uint32_t group_items = 0;
        std::uint32_t number = 0;
        std::uint32_t times = 0;
    };
    void run(const Gpu& gpu, ze_kernel_handle_t kernel, const Launches& launches,
             std::span<std::uint32_t> data);

private:
    template <typename Signature>
    Signature* function(const char* name);
    template <typename Handle>
    Owned<Handle> own(Handle handle, const char* destroyer);
    void check(ze_result_t result, const std::string& detail = "") const;
    std::string text_of(ze_module_build_log_handle_t log);

    Trace& trace_;
    std::string simulated_family_;
    void* loader_ = nullptr;
    void* shim_ = nullptr;
};

}  // namespace zeshim::cli
