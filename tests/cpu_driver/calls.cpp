#include <level_zero/ze_ddi.h>

#include <cstdlib>

#include "tests/cpu_driver/cpu_driver.hpp"

namespace zeshim::fake {
namespace {

struct Block {
    std::unique_ptr<std::uint8_t, decltype(&std::free)> memory;
    std::size_t size;
    ze_memory_type_t type;
    ze_device_handle_t device;
};

// By their ends.
std::map<const void*, Block>& blocks() {
    static auto* const all = new std::map<const void*, Block>;
    return *all;
}

const Block* block_around(const void* address) {
    const auto found = blocks().upper_bound(address);
    return found != blocks().end() && found->second.memory.get() <= address ? &found->second
                                                                            : nullptr;
}

ze_result_t allocate(std::size_t size, ze_memory_type_t type, ze_device_handle_t device,
                     void** address) {
    constexpr std::size_t page = 4096;
    auto* memory = static_cast<std::uint8_t*>(std::aligned_alloc(page, (size / page + 1) * page));
    require(memory != nullptr, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
    blocks().emplace(memory + size, Block{{memory, std::free}, size, type, device});
    *address = memory;
    return ZE_RESULT_SUCCESS;
}

ze_result_t allocate_shared(ze_context_handle_t, const ze_device_mem_alloc_desc_t*,
                            const ze_host_mem_alloc_desc_t*, std::size_t size, std::size_t,
                            ze_device_handle_t device, void** address) {
    return allocate(size, ZE_MEMORY_TYPE_SHARED, device, address);
}

ze_result_t allocate_device(ze_context_handle_t, const ze_device_mem_alloc_desc_t*,
                            std::size_t size, std::size_t, ze_device_handle_t device,
                            void** address) {
    return allocate(size, ZE_MEMORY_TYPE_DEVICE, device, address);
}

ze_result_t allocate_host(ze_context_handle_t, const ze_host_mem_alloc_desc_t*, std::size_t size,
                          std::size_t, void** address) {
    return allocate(size, ZE_MEMORY_TYPE_HOST, nullptr, address);
}

ze_result_t free_memory(ze_context_handle_t, void* address) {
    require(block_around(address) != nullptr, ZE_RESULT_ERROR_INVALID_ARGUMENT);
    blocks().erase(blocks().upper_bound(address));
    return ZE_RESULT_SUCCESS;
}

ze_result_t free_memory_when_idle(ze_context_handle_t context, const ze_memory_free_ext_desc_t*,
                                  void* address) {
    return free_memory(context, address);
}

ze_result_t allocation_properties(ze_context_handle_t, const void* address,
                                  ze_memory_allocation_properties_t* properties,
                                  ze_device_handle_t* device) {
    const Block* block = block_around(address);
    properties->type = block != nullptr ? block->type : ZE_MEMORY_TYPE_UNKNOWN;
    properties->pageSize = 4096;
    if (device != nullptr) *device = block != nullptr ? block->device : nullptr;
    return ZE_RESULT_SUCCESS;
}

ze_result_t address_range(ze_context_handle_t, const void* address, void** base,
                          std::size_t* size) {
    const Block* block = block_around(address);
    require(block != nullptr, ZE_RESULT_ERROR_INVALID_ARGUMENT);
    if (base != nullptr) *base = block->memory.get();
    if (size != nullptr) *size = block->size;
    return ZE_RESULT_SUCCESS;
}

ze_result_t append_copy(ze_command_list_handle_t list, void* to, const void* from, std::size_t size,
                        ze_event_handle_t signal, std::uint32_t wait_count,
                        ze_event_handle_t* waits) {
    Command command = make_command(signal, wait_count, waits);
    command.action = [=] { std::memmove(to, from, size); };
    return append(list, command);
}

ze_result_t append_fill(ze_command_list_handle_t list, void* to, const void* pattern,
                        std::size_t pattern_size, std::size_t size, ze_event_handle_t signal,
                        std::uint32_t wait_count, ze_event_handle_t* waits) {
    Command command = make_command(signal, wait_count, waits);
    command.action = [=, copy = std::string(static_cast<const char*>(pattern), pattern_size)] {
        for (std::size_t i = 0; i < size; ++i) static_cast<char*>(to)[i] = copy[i % copy.size()];
    };
    return append(list, command);
}

ze_result_t memory_access(ze_device_handle_t, ze_device_memory_access_properties_t* properties) {
    properties->hostAllocCapabilities = properties->deviceAllocCapabilities =
        properties->sharedSingleDeviceAllocCapabilities =
            ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
    return ZE_RESULT_SUCCESS;
}

ze_result_t no_peer_access(ze_device_handle_t, ze_device_handle_t, ze_bool_t* can_access) {
    *can_access = 0;
    return ZE_RESULT_SUCCESS;
}

template <auto Function, typename... Parameters>
void serve(ze_result_t (*&slot)(Parameters...)) {
    slot = [](Parameters... arguments) {
        return enter_driver("a call of DPC++'s", [&] { return Function(arguments...); });
    };
}

// For queries whose answer may stay empty, and calls that need no effect here.
template <typename... Parameters>
void accept(ze_result_t (*&slot)(Parameters...)) {
    slot = [](Parameters...) { return ZE_RESULT_SUCCESS; };
}

}  // namespace

void add_runtime_calls(std::string_view table, void** slots) {
    if (table == "Mem") {
        auto& memory = *reinterpret_cast<ze_mem_dditable_t*>(slots);
        serve<allocate_shared>(memory.pfnAllocShared);
        serve<allocate_device>(memory.pfnAllocDevice);
        serve<allocate_host>(memory.pfnAllocHost);
        serve<free_memory>(memory.pfnFree);
        serve<free_memory_when_idle>(memory.pfnFreeExt);
        serve<allocation_properties>(memory.pfnGetAllocProperties);
        serve<address_range>(memory.pfnGetAddressRange);
    } else if (table == "CommandList") {
        auto& list = *reinterpret_cast<ze_command_list_dditable_t*>(slots);
        serve<append_copy>(list.pfnAppendMemoryCopy);
        serve<append_fill>(list.pfnAppendMemoryFill);
    } else if (table == "Device") {
        auto& device = *reinterpret_cast<ze_device_dditable_t*>(slots);
        serve<memory_access>(device.pfnGetMemoryAccessProperties);
        accept(device.pfnGetImageProperties);
        serve<no_peer_access>(device.pfnCanAccessPeer);
    } else if (table == "Fence") {
        auto& fence = *reinterpret_cast<ze_fence_dditable_t*>(slots);
        accept(fence.pfnQueryStatus);
        accept(fence.pfnReset);
    }
}

}  // namespace zeshim::fake
