#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/clients/api.hpp"

namespace client {

// One context on one device, with a current module, kernel and command list.
class Session {
public:
    Session(const Api& api, uint32_t driver_index);
    ~Session();
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    void print_device() const;

    // These fields apply to the next module.
    std::string flags;
    std::vector<std::string> more_inputs;
    std::optional<std::array<uint32_t, 2>> constant;  // id and value

    void create_module(const std::string& path, ze_module_format_t format);
    void save_native_binary(const std::string& path) const;
    void print_address(const std::string& variable) const;
    void link_modules();
    void create_kernel(const std::string& name);
    // Destroys the latest module, and all that was made after it.
    void destroy_module();
    void use_suggested_group();

    // These fields apply to the launches that follow.
    uint32_t group_items = 32;
    uint32_t group_count = 1;
    bool cooperative = false;
    std::string newer_calls_from = "symbol";  // or "table", "extension"

    void set_arguments() const;
    // Passes the kernel `sampled` a sampler, and destroys the sampler at once. The driver copies a
    // sampler's state as the argument is set.
    void pass_short_lived_sampler();
    void set_group_size() const;
    void use_most_cooperative_groups();
    void signal_new_event(ze_event_pool_flags_t pool_flags);
    void use_immediate_list();

    void launch();
    void launch_indirect(bool multiple);
    void launch_with_arguments();
    void launch_with_parameters();

    // Prints the argument bytes that the driver has encoded for the launches of `all_kinds`.
    void print_payloads();
    void execute(uint32_t times);

private:
    struct Argument {
        std::size_t size;
        const void* value;  // null for local memory
    };

    // Runs `destroy(arguments...)` when the session ends, last in, first out.
    template <typename Function, typename... Arguments>
    void at_end(Function destroy, Arguments... arguments) {
        cleanups_.emplace_back([=] { destroy(arguments...); });
    }

    void* device_buffer();
    std::vector<Argument> arguments_of(const std::string& kernel);
    void create_image_and_sampler();
    void* newer_call(const char* name) const;
    ze_event_handle_t take_event();

    const Api& api_;
    std::vector<std::function<void()>> cleanups_;
    std::size_t cleanups_before_module_ = 0;
    ze_driver_handle_t driver_ = nullptr;
    ze_device_handle_t device_ = nullptr;
    ze_context_handle_t context_ = nullptr;
    ze_command_queue_handle_t queue_ = nullptr;
    ze_command_list_handle_t list_ = nullptr;
    std::vector<ze_module_handle_t> modules_;
    ze_kernel_handle_t kernel_ = nullptr;
    std::vector<Argument> arguments_;
    void* out_ = nullptr;
    void* in_ = nullptr;
    ze_image_handle_t image_ = nullptr;
    ze_sampler_handle_t sampler_ = nullptr;
    ze_event_handle_t event_ = nullptr;
};

}  // namespace client
