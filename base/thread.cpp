#include "base/thread.hpp"

#include <system_error>
#include <tuple>
#include <utility>

#include "base/floating_point.hpp"
#include "base/signal_mask.hpp"

namespace zeshim {
namespace {

// Whatever the process's limit, which can be tiny. The C library may keep it mapped afterwards.
constexpr std::size_t own_stack_bytes = std::size_t{4} << 20;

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

}  // namespace zeshim
