#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <exception>

namespace zeshim::test {

// Runs `body` in a forked process, which is killed if it outlives this object.
class Child {
public:
    explicit Child(const auto& body) : pid_(::fork()) {
        if (pid_ != 0) return;
        try {
            ::_exit(body() ? 0 : 1);
        } catch (const std::exception&) {
            ::_exit(2);
        }
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() { kill(); }

    // Waits for the process, and returns whether `body` returned true.
    bool succeeds() {
        int status = -1;
        if (pid_ > 0) ::waitpid(pid_, &status, 0);
        pid_ = -1;
        return status == 0;
    }

    void kill() {
        if (pid_ > 0) ::kill(pid_, SIGKILL);
        succeeds();
    }

private:
    pid_t pid_;
};

// Returns whether `body` returns true in each of `count` processes that run at once.
bool all_succeed(int count, const auto& body) {
    if (count == 0) return true;
    Child child(body);
    const bool others = all_succeed(count - 1, body);
    return child.succeeds() && others;
}

}  // namespace zeshim::test
