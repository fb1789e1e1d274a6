#pragma once

#include <pthread.h>

#include <exception>
#include <functional>
#include <memory>

// Threads that owe nothing to the one that starts them: each has a large stack and the default
// floating-point state, as a compiler needs, and takes none of the application's signals.
namespace zeshim {

class Thread {
public:
    // `name` has at most 15 characters. Throws std::system_error.
    Thread(const char* name, std::function<void()> work);
    Thread(const Thread&) = delete;
    Thread& operator=(const Thread&) = delete;
    ~Thread();

    // Throws what the work threw.
    void join();
    void detach() noexcept;

private:
    struct Task;

    pthread_t thread_{};
    std::shared_ptr<Task> task_;  // null once joined or detached
};

// Waits for the work, and throws what it threw. A caller inside dlopen does the work itself: it
// holds the dynamic linker's lock, which the work may need.
void run_on_own_thread(const std::function<void()>& work);

}  // namespace zeshim
