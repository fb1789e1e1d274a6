#include "base/thread.hpp"

#include <link.h>
#include <pthread.h>

#include <atomic>
#include <span>
#include <system_error>
#include <tuple>
#include <utility>

#include "base/floating_point.hpp"
#include "base/futex.hpp"
#include "base/race_detector.hpp"
#include "base/signal_mask.hpp"
#include "base/stream_plugs.hpp"

namespace zeshim {
namespace {

// Whatever the process's limit, which can be tiny. The C library may keep it mapped afterwards.
constexpr std::size_t own_stack_bytes = std::size_t{4} << 20;

// The C library takes a thread's copy of the program's thread-local data out of its stack.
std::size_t thread_local_bytes() {
    static constinit std::atomic<std::size_t> known = 0;
    if (known != 0) return known;
    std::size_t total = 0;
    dl_iterate_phdr(
        [](dl_phdr_info* object, std::size_t /*size*/, void* sum) {
            for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
                if (segment.p_type != PT_TLS) continue;
                *static_cast<std::size_t*>(sum) += segment.p_memsz + segment.p_align;
            }
            return 0;
        },
        &total);
    return known = total;
}

}  // namespace

struct Thread::Task {
    // Takes over `owner`, a share in the task.
    static void* start(void* owner) {
        race_detector::pause();
        run(std::unique_ptr<std::shared_ptr<Task>>(static_cast<std::shared_ptr<Task>*>(owner)));
        race_detector::resume();
        return nullptr;
    }

    static void run(std::unique_ptr<std::shared_ptr<Task>> share) {
        Task& task = **share;

        const DefaultFloatingPoint floating_point;
        try {
            task.work();
        } catch (const std::exception&) {
            task.error = std::current_exception();
        }
        change_and_wake(task.is_over, 1U);
        // A detached thread's handle is valid only until it ends.
        while (task.is_named == 0) wait_for_change(task.is_named, 0U);
    }

    void wait() const {
        while (is_over == 0) wait_for_change(is_over, 0U);
    }

    std::function<void()> work;
    std::exception_ptr error;
    std::atomic<std::uint32_t> is_over = 0;
    std::atomic<std::uint32_t> is_named = 0;
};

Thread::Thread(const char* name, std::function<void()> work) : task_(std::make_shared<Task>()) {
    task_->work = std::move(work);
    auto share = std::make_unique<std::shared_ptr<Task>>(task_);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    // The application may exit between a thread's end and a later join or detach, which
    // ThreadSanitizer would report as a leak.
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, own_stack_bytes + thread_local_bytes());
    const auto blocked = SignalMask::block_all();
    pthread_t thread{};
    const int error = pthread_create(&thread, &attributes, Task::start, share.get());
    pthread_attr_destroy(&attributes);
    if (error != 0)
        throw std::system_error(error, std::generic_category(), "cannot start a thread");
    std::ignore = share.release();
    const StreamPlugs plugs;  // naming a thread opens a file
    pthread_setname_np(thread, name);
    change_and_wake(task_->is_named, 1U);
}

Thread::~Thread() {
    if (task_) task_->wait();
}

void Thread::join() {
    task_->wait();
    const std::shared_ptr<Task> task = std::move(task_);
    if (task->error) std::rethrow_exception(std::exchange(task->error, nullptr));
}

void Thread::detach() noexcept { task_.reset(); }

}  // namespace zeshim
