#include "base/thread.hpp"

#include <dlfcn.h>
#include <fpu_control.h>
#include <xmmintrin.h>

#include <system_error>
#include <utility>

#include "base/futex.hpp"
#include "base/signal_mask.hpp"

namespace zeshim {
namespace {

constexpr std::size_t own_stack_bytes = std::size_t{32} << 20;

// By the registers, since <cfenv> would make the library need libm.
class DefaultFloatingPoint {
public:
    DefaultFloatingPoint() noexcept : sse_(_mm_getcsr()) {
        _FPU_GETCW(x87_);
        set(_FPU_DEFAULT, _MM_MASK_MASK);
    }
    DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
    DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
    ~DefaultFloatingPoint() { set(x87_, sse_); }

private:
    static void set(fpu_control_t x87, unsigned sse) noexcept {
        asm volatile("fnclex");  // a flag that is still up would trap once it is unmasked
        _FPU_SETCW(x87);
        _mm_setcsr(sse);
    }

    fpu_control_t x87_ = 0;
    unsigned sse_;
};

bool has_large_stack() {
    constexpr std::size_t enough_bytes = std::size_t{1} << 20;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return true;
    std::size_t bytes = 0;
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
    return bytes >= enough_bytes;
}

// Which of two threads does a piece of work.
enum class Claim : std::uint32_t { open, own_thread, caller };

bool claim(std::atomic<Claim>& state, Claim who) {
    Claim open = Claim::open;
    if (!state.compare_exchange_strong(open, who)) return false;
    change_and_wake(state, who);
    return true;
}

}  // namespace

struct Thread::Task {
    // Takes over `owner`, a share in the task.
    static void* run(void* owner) {
        const std::unique_ptr<std::shared_ptr<Task>> share(
            static_cast<std::shared_ptr<Task>*>(owner));
        Task& task = **share;
        const DefaultFloatingPoint floating_point;
        try {
            task.work();
        } catch (const std::exception&) {
            task.error = std::current_exception();
        }
        return nullptr;
    }

    std::function<void()> work;
    std::exception_ptr error;
};

Thread::Thread(const char* name, std::function<void()> work)
    : task_(std::make_shared<Task>(Task{std::move(work)})) {
    auto share = std::make_unique<std::shared_ptr<Task>>(task_);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, own_stack_bytes);
    const auto blocked = SignalMask::block_all();
    const int error = pthread_create(&thread_, &attributes, Task::run, share.get());
    pthread_attr_destroy(&attributes);
    if (error != 0)
        throw std::system_error(error, std::generic_category(), "cannot start a thread");
    std::ignore = share.release();
    pthread_setname_np(thread_, name);
}

Thread::~Thread() {
    if (task_) pthread_join(thread_, nullptr);
}

void Thread::join() {
    pthread_join(thread_, nullptr);
    const std::shared_ptr<Task> task = std::move(task_);
    if (task->error) std::rethrow_exception(task->error);
}

void Thread::detach() noexcept {
    pthread_detach(thread_);
    task_.reset();
}

void run_on_own_thread(const std::function<void()>& work) {
    constexpr double linker_patience_ms = 250;
    const auto state = std::make_shared<std::atomic<Claim>>(Claim::open);
    Thread thread("zeshim-build", [state, &work] {
        // Nothing tells who holds the dynamic linker's lock, but this call waits for it.
        Dl_info unused{};
        dladdr(&own_stack_bytes, &unused);
        if (claim(*state, Claim::own_thread)) work();
    });
    const double deadline = milliseconds() + linker_patience_ms;
    while (*state == Claim::open && milliseconds() < deadline) {
        wait_for_change(*state, Claim::open, deadline - milliseconds());
    }
    if (*state != Claim::open || !has_large_stack() || !claim(*state, Claim::caller)) {
        return thread.join();
    }
    thread.detach();
    const DefaultFloatingPoint floating_point;
    work();
}

}  // namespace zeshim
