#pragma once

#include <functional>
#include <memory>

namespace zeshim {

// A thread that has the default floating-point state, and takes none of the application's signals.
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

    std::shared_ptr<Task> task_;  // null once joined or detached
};

}  // namespace zeshim
