#include "base/large_stack.hpp"

#include <sys/mman.h>

#include <memory>

#include "base/file.hpp"
#include "base/floating_point.hpp"
#include "base/signal_mask.hpp"

// AddressSanitizer's, in a process that has it.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __sanitizer_start_switch_fiber(
    void** fake_stack, const void* bottom, std::size_t size);
extern "C" [[gnu::weak, gnu::visibility("default")]] void __sanitizer_finish_switch_fiber(
    void* fake_stack, const void** old_bottom, std::size_t* old_size);

extern "C" void zeshim_call_on_stack(void* argument, void (*function)(void*), void* stack_top);

namespace zeshim {
namespace {

constexpr std::size_t large_stack_bytes = std::size_t{32} << 20;
constexpr std::size_t stack_guard_bytes = std::size_t{1} << 20;

struct UnmapStack {
    void operator()(char* stack) const { munmap(stack, large_stack_bytes); }
};

struct StackCall {
    const std::function<void()>& work;
    std::exception_ptr error;
};

void call_and_catch(void* argument) {
    StackCall& call = *static_cast<StackCall*>(argument);
    const void* old_bottom = nullptr;
    std::size_t old_size = 0;
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(nullptr, &old_bottom, &old_size);
    try {
        call.work();
    } catch (...) {
        call.error = std::current_exception();
    }
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(nullptr, old_bottom, old_size);
}

}  // namespace

void run_on_large_stack(const std::function<void()>& work) {
    void* const memory = mmap(nullptr, large_stack_bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) throw_errno("map", "a stack");
    const std::unique_ptr<char, UnmapStack> stack(static_cast<char*>(memory));
    mprotect(memory, stack_guard_bytes, PROT_NONE);

    const auto blocked = SignalMask::block_all();
    const DefaultFloatingPoint floating_point;
    StackCall call{work};
    void* fake_stack = nullptr;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&fake_stack, memory, large_stack_bytes);
    zeshim_call_on_stack(&call, call_and_catch, stack.get() + large_stack_bytes);
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
    if (call.error) std::rethrow_exception(call.error);
}

}  // namespace zeshim
