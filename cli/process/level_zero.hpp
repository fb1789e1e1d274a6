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

// The command as an application of the shim. It loads the shim and the loader itself, and calls the
// shim's hooks by address: preloading would take an exec, which loses a dynamic linker that the
// user chose. Neither library is ever unloaded. A failure throws CommandError.
class LevelZero {
public:
    struct Gpu {
        ze_device_handle_t device = nullptr;
        Owned<ze_context_handle_t> context;
        std::string family;
        std::uint32_t hardware_threads = 0;
    };

    // The family is empty for the machine's own GPUs.
    LevelZero(const std::string& shim_path, std::string simulated_family, Trace& trace);

    // At least one, and of the simulated family.
    std::vector<Gpu> gpus();
    Trace& trace() { return trace_; }

    // Null for OpenCL C on a driver that takes none.
    Owned<ze_module_handle_t> create_module(const Gpu& gpu, const ModuleSource& source);
    bool has_imports(ze_module_handle_t module);
    Bytes native_binary(ze_module_handle_t module);
    void link(ze_module_handle_t importer, ze_module_handle_t exporter);
    std::vector<std::string> kernel_names(ze_module_handle_t module);
    Owned<ze_kernel_handle_t> create_kernel(ze_module_handle_t module, const std::string& name);
    void wait_for_decision(ze_kernel_handle_t kernel);

    // For a kernel with no arguments, on a list that is never executed. A refusal is no failure.
    void append_launch_with_arguments(const Gpu& gpu, ze_kernel_handle_t kernel);

    // For a kernel of (global uint* data, uint number), with one work-item for each word
    // after the table's.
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
