#include "tests/support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <ostream>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace zeshim::test {
namespace {

double seconds_now() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

Arguments environment_entries(const Environment& own) {
    // A preloaded library comes before the ASan runtime, which would refuse to start.
    Environment inherited{{"ASAN_OPTIONS", "verify_asan_link_order=0"}};
    for (const char* name : {"PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"}) {
        if (const char* value = std::getenv(name)) {
            std::string& entry = inherited[name];
            entry += entry.empty() ? value : std::string(":") + value;
        }
    }
    Arguments entries;
    for (const auto& [name, value] : merged(inherited, own)) entries.push_back(name + "=" + value);
    return entries;
}

std::vector<char*> pointers(const Arguments& strings) {
    std::vector<char*> result;
    for (const std::string& string : strings) result.push_back(const_cast<char*>(string.c_str()));
    result.push_back(nullptr);
    return result;
}

class Spawner {
public:
    Spawner() {
        posix_spawn_file_actions_init(&actions_);
        posix_spawnattr_init(&attributes_);
        sigset_t all;
        sigfillset(&all);
        posix_spawnattr_setsigdefault(&attributes_, &all);
        posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    }
    ~Spawner() {
        posix_spawnattr_destroy(&attributes_);
        posix_spawn_file_actions_destroy(&actions_);
    }
    Spawner(const Spawner&) = delete;
    Spawner& operator=(const Spawner&) = delete;

    void redirect(int descriptor, const std::string& file) {
        const int flags = descriptor == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_APPEND;
        posix_spawn_file_actions_addopen(&actions_, descriptor, file.c_str(), flags, 0);
    }

    pid_t spawn(const Command& command) {
        if (!command.dir.empty()) {
            posix_spawn_file_actions_addchdir_np(&actions_, command.dir.c_str());
        }
        const std::string& program = command.argv.at(0);
        const Arguments entries = environment_entries(command.env);
        pid_t pid = 0;
        const int error = posix_spawnp(&pid, program.c_str(), &actions_, &attributes_,
                                       pointers(command.argv).data(), pointers(entries).data());
        if (error != 0) throw std::system_error(error, std::generic_category(), program);
        return pid;
    }

private:
    posix_spawn_file_actions_t actions_{};
    posix_spawnattr_t attributes_{};
};

}  // namespace

Environment merged(Environment base, const Environment& more) {
    for (const auto& [name, value] : more) base[name] = value;
    return base;
}

Arguments joined(Arguments first, const Arguments& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
    return stream << "status " << outcome.status << "\nstdout:\n"
                  << outcome.out << "stderr:\n"
                  << outcome.err;
}

Process::Process(const Command& command)
    : name_(command.argv.at(0)), deadline_(seconds_now() + command.timeout_seconds) {
    Spawner spawner;
    spawner.redirect(STDIN_FILENO, streams_.write("in", command.input));
    spawner.redirect(STDOUT_FILENO, streams_.write("out", ""));
    spawner.redirect(STDERR_FILENO, streams_.write("err", ""));
    pid_ = spawner.spawn(command);
}

Process::~Process() {
    if (pid_ == 0) return;
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
}

void Process::send(int signal) const {
    if (pid_ != 0) kill(pid_, signal);
}

bool Process::has_ended() const {
    siginfo_t info{};
    waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
    return info.si_pid != 0;
}

std::string Process::output() const {
    return read_file(streams_ / "out") + read_file(streams_ / "err");
}

void Process::pause() const {
    if (seconds_now() > deadline_) throw std::runtime_error(name_ + " timed out:\n" + output());
    usleep(2000);
}

void Process::wait_for_output(std::string_view text) const {
    for (;; pause()) {
        const bool ended = has_ended();
        if (contains(output(), text)) return;
        if (ended) {
            throw std::runtime_error(name_ + " never printed '" + std::string(text) + "':\n" +
                                     output());
        }
    }
}

Outcome Process::wait() {
    if (pid_ == 0) throw std::logic_error(name_ + " was already waited for");
    while (!has_ended()) pause();
    int status = 0;
    waitpid(std::exchange(pid_, 0), &status, 0);
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return {signal != 0 ? 128 + signal : WEXITSTATUS(status), signal, read_file(streams_ / "out"),
            read_file(streams_ / "err")};
}

Outcome run(const Command& command) { return Process(command).wait(); }

Outcome run_ok(const Command& command) {
    Outcome outcome = run(command);
    if (outcome.status == 0) return outcome;
    std::string message = "status " + std::to_string(outcome.status) + " from";
    for (const std::string& argument : command.argv) message += " " + argument;
    throw std::runtime_error(message + "\n" + outcome.out + outcome.err);
}

Environment shim_environment(const TempDir& dir, const std::string& settings) {
    Environment env{{"LD_PRELOAD", shim_library()},      {"HOME", dir.path()},
                    {"ZESHIM_SITE_CONFIG", "/dev/null"}, {"ZESHIM_LOG_DIR", dir / "logs"},
                    {"ZESHIM_CACHE_DIR", dir / "cache"}, {"ZESHIM_SET", settings}};
#ifdef ZESHIM_SANITIZED
    env["ZESHIM_WORKER"] = build_path("bin/sanitized_worker");
#endif
    return env;
}

bool eventually(const std::function<bool()>& condition) {
    constexpr useconds_t pause_us = 20'000;
    for (int attempt = 0; attempt < 1500; ++attempt) {
        if (condition()) return true;
        usleep(pause_us);
    }
    return false;
}

}  // namespace zeshim::test
