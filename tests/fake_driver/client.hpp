#pragma once

#include <string>
#include <vector>

#include "tests/fake_driver/script.hpp"

// Plays the application in tests: reaches the loader by each route, and shortens the usual calls.
namespace zeshim::fake {

// Loads the fake driver (index 0) or its twin (1), to be scripted before the loader starts.
Driver& load_driver(int index = 0);
// Makes the loader take this many fake drivers, and no other.
void select_drivers(int count);

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ZESHIM_MEMBER(api, name, ...) decltype(&api) name = nullptr;
    ZESHIM_FAKE_CALLS(ZESHIM_MEMBER)
#undef ZESHIM_MEMBER
};

// Finds the functions with dlsym, in a library or RTLD_DEFAULT. A missing function stays null.
Api api_by_symbol(void* library);
Api api_by_symbol(const std::function<void*(const char*)>& look_up);
// Calls zeInit, and then takes the functions from the loader's DDI tables of this minor version.
Api api_by_table(void* loader, std::uint32_t minor_version);

// Throws std::runtime_error unless the result is a success.
void check(ze_result_t result, std::string_view what = "a Level Zero call");

inline constexpr ze_group_count_t one_group{1, 1, 1};

// A context on one driver's device. At its end a client destroys, newest first, the objects that it
// made and that the test has not destroyed.
class Client {
public:
    explicit Client(const Api& api, std::uint32_t driver_index = 0);
    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;
    ~Client();

    struct Built {
        ze_result_t result = ZE_RESULT_SUCCESS;
        ze_module_handle_t module = nullptr;
        std::string log;
    };
    Built try_build(const ze_module_desc_t& desc);
    // Infers the module's format from the code. The driver gets copies of the inputs, which are
    // overwritten and freed after the call.
    Built try_build(ByteView code, const std::string& flags = "", const Constants& constants = {});
    ze_module_handle_t build(ByteView code, const std::string& flags = "",
                             const Constants& constants = {});
    Bytes native_binary(ze_module_handle_t module) const;

    ze_kernel_handle_t kernel(ze_module_handle_t module, const std::string& name);
    ze_command_list_handle_t immediate_list(
        ze_command_queue_mode_t mode = ZE_COMMAND_QUEUE_MODE_DEFAULT,
        ze_command_queue_flags_t flags = 0);
    ze_command_list_handle_t regular_list(const void* chain = nullptr);
    ze_command_queue_handle_t queue();
    ze_event_handle_t event(ze_event_pool_flags_t flags = 0);
    // Makes a counter-based event through the driver's extension, with no pool.
    ze_event_handle_t counter_event(std::uint32_t flags = 0);

    // Sets the group size and launches `group_count` groups on `list`.
    void launch(ze_kernel_handle_t kernel, std::uint32_t group_items = 64) const;
    // Closes a regular list, executes it and waits.
    void execute(ze_command_list_handle_t regular);
    // Waits for `list`.
    void finish();

    void destroy(void* handle);

    Api ze;
    ze_driver_handle_t driver = nullptr;
    ze_device_handle_t device = nullptr;
    ze_context_handle_t context = nullptr;
    ze_command_list_handle_t list = nullptr;  // immediate
    std::uint32_t group_count = 1;

private:
    template <typename Handle>
    Handle own(Handle handle, ze_result_t (*destroyer)(Handle));

    std::vector<std::pair<void*, std::function<ze_result_t()>>> owned_;
};

}  // namespace zeshim::fake
