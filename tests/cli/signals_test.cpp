// Under `zeshim run` a program gets the signals and descriptors that it gets when started directly.

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <csignal>

#include "tests/cli/logs.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {
namespace {

bool is_stopped(int pid) {
    return contains(read_file(fmt::format("/proc/{}/status", pid)), "State:\tT");
}

std::vector<int> children_of(int pid) {
    std::vector<int> children;
    for (const std::string& line : lines(run({{"pgrep", "-P", std::to_string(pid)}}).out)) {
        children.push_back(std::stoi(line));
    }
    return children;
}

std::string got(int signal, int value = 0) { return fmt::format("got {}:{}\n", signal, value); }

class Counted {
public:
    explicit Counted(const Arguments& arguments = {})
        : process(box.command(joined({"run", "--", build_path("bin/signal_counter")}, arguments))) {
        process.wait_for_output("ready");
        REQUIRE(eventually([&] { return (children = children_of(process.pid())).size() == 2; }));
        const bool is_first =
            read_file(fmt::format("/proc/{}/comm", children[0])) == "signal_counter\n";
        program = children[is_first ? 0 : 1];
    }

    // The last signal is passed on after all that were sent before it.
    std::string finish() {
        process.send(SIGRTMIN + 1);
        const Outcome outcome = process.wait();
        CHECK(outcome.status == 0);
        CHECK(outcome.err == "zeshim: no Level Zero call was seen\n");
        const std::size_t start = outcome.out.find('\n') + 1;
        return outcome.out.substr(start, outcome.out.rfind("got") - start);
    }

    // As a shell learns of it.
    int stop_signal() const {
        int status = 0;
        REQUIRE(eventually([&] {
            return status != 0 || waitpid(process.pid(), &status, WUNTRACED | WNOHANG) > 0;
        }));
        return WSTOPSIG(status);
    }

    Sandbox box;
    Process process;
    std::vector<int> children;
    int program = 0;
};

}  // namespace

TEST_CASE("a signal arrives once, however it is sent") {
    const int signal = GENERATE(SIGTERM, SIGINT, SIGUSR1, SIGCHLD, SIGRTMIN);
    CAPTURE(signal);
    Counted job;
    SECTION("to the process") { job.process.send(signal); }
    SECTION("to the group") { kill(-job.process.pid(), signal); }
    SECTION("to the program") { kill(job.program, signal); }
    SECTION("to each process of the job") {
        for (const int child : job.children) kill(child, signal);
        job.process.send(signal);
    }
    CHECK(job.finish() == got(signal));
}

TEST_CASE("a signal to the group does not hide a later one to the process") {
    Counted job;
    kill(-job.process.pid(), SIGUSR1);
    job.process.send(SIGUSR2);
    job.process.wait_for_output(got(SIGUSR2));
    job.process.send(SIGUSR1);
    CHECK(job.finish() == got(SIGUSR1) + got(SIGUSR2) + got(SIGUSR1));
}

TEST_CASE("a signal to the command's children is forgotten in time") {
    Counted job;
    for (const int child : job.children) kill(child, SIGUSR1);
    // Each round is passed on before the next, and they outlast what is remembered.
    std::string expected = got(SIGUSR1);
    for (int round = 1; round <= 15; ++round) {
        sigqueue(job.process.pid(), SIGRTMIN, {.sival_int = round});
        job.process.wait_for_output(expected += got(SIGRTMIN, round));
    }
    job.process.send(SIGUSR1);
    CHECK(job.finish() == expected + got(SIGUSR1));
}

TEST_CASE("a program's signal to its parent reaches the one that started the command") {
    const Sandbox box;
    Command command = box.command({});
    command.argv = {"sh", "-c", R"(trap 'echo told' USR1; "$0" run -- sh -c 'kill -USR1 $PPID'; :)",
                    zeshim_command()};
    CHECK(run_ok(command).out == "told\n");
}

TEST_CASE("a program that makes itself a group keeps the terminal") {
    const Sandbox box;
    Command command = box.command({});
    command.argv = {require_tool("python3"), "-c", R"(
import os, pty, sys
pid, terminal = pty.fork()
if pid == 0:
    os.execv(sys.argv[1], [sys.argv[1], "run", "--", "timeout", "60", "head", "-1"])
os.write(terminal, b"line\n")
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])))",
                    zeshim_command()};
    CHECK(run(command).status == 0);
}

TEST_CASE("real-time signals keep their number and their values") {
    Counted job;
    kill(-job.process.pid(), SIGRTMIN);
    for (const int value : {1, 2}) sigqueue(job.process.pid(), SIGRTMIN, {.sival_int = value});
    CHECK(job.finish() == got(SIGRTMIN) + got(SIGRTMIN, 1) + got(SIGRTMIN, 2));
}

TEST_CASE("a signal reaches the program once, by either name") {
    Counted job;
    const std::string group = std::to_string(job.process.pid());
    REQUIRE(eventually([&] { return run({{"pgrep", "-g", group, "witness"}}).status == 0; }));
    const Arguments name =
        GENERATE(Arguments{"zeshim"}, Arguments{"-f", "zeshim run"}, Arguments{"signal_counter"});
    run_ok({joined({"pkill", "-USR1", "-g", group}, name)});
    CHECK(job.finish() == got(SIGUSR1));
}

TEST_CASE("a program that makes itself a group still gets the group's signals") {
    Counted job({"own-group"});
    const int witness = job.children[job.children[0] == job.program ? 1 : 0];
    REQUIRE(eventually([&] { return getpgid(witness) != job.process.pid(); }));
    kill(-job.process.pid(), SIGINT);
    CHECK(job.finish() == got(SIGINT));
}

TEST_CASE("the program and the command stop and go on together") {
    const int signal = GENERATE(SIGTSTP, SIGSTOP);
    const std::size_t stopped = GENERATE(0, 1, 2);
    const std::size_t continued = GENERATE(0, 1, 2);
    CAPTURE(signal, stopped, continued);
    Counted job;
    const std::array targets{job.process.pid(), -job.process.pid(), job.program};
    if (signal == SIGSTOP && stopped == 1 && continued == 2) return;  // nothing is left to notice

    kill(targets.at(stopped), signal);
    CHECK(job.stop_signal() == signal);
    REQUIRE(eventually([&] { return is_stopped(job.program); }));
    usleep(300'000);  // a stop of no length is not what is tested
    kill(targets.at(continued), SIGCONT);
    REQUIRE(eventually([&] { return !is_stopped(job.program) && !is_stopped(job.process.pid()); }));
    CHECK(job.finish() == got(SIGCONT));
}

TEST_CASE("nothing outlives a command that is killed") {
    Counted job;
    job.process.send(SIGKILL);
    for (const int child : job.children) {
        CHECK(eventually([&] {
            const std::string state = run({{"ps", "-o", "state=", std::to_string(child)}}).out;
            return state.empty() || state.starts_with('Z');
        }));
    }
}

TEST_CASE("the program alone holds its descriptors") {
    const Sandbox box;
    const auto shell = [&](const std::string& script) {
        Command command = box.command({});
        command.argv = {"sh", "-c", script, zeshim_command()};
        return run_ok(command).out;
    };
    // It ends only once the other end of its pipe has seen it closed.
    const std::string waits = R"(; until [ -e seen ]; do sleep 0.05; done; rm seen')";
    shell(R"("$0" run -- sh -c 'exec >&-)" + waits + " | { cat; touch seen; }");
    shell(R"("$0" run -- sh -c 'exec 7>&-)" + waits + " 7>&1 >/dev/null | { cat; touch seen; }");
    shell(R"({ yes; touch seen; } | "$0" run -- sh -c 'exec <&-)" + waits);

    const std::string state =
        R"(sh -c 'ls /proc/$$/fd; exec grep "Sig[BI]" /proc/self/status' <&- 5>&1)";
    CHECK(shell(R"(trap "" HUP; "$0" run -- )" + state) == shell(R"(trap "" HUP; )" + state));
}

TEST_CASE("with no summary to give, the command becomes the program") {
    const Sandbox box;
    Process process(box.command({"run", "--quiet", "--", "sh", "-c", "echo $$"}));
    const std::string pid = fmt::format("{}\n", process.pid());
    CHECK(process.wait().out == pid);
    CHECK(box.zeshim({"run", "--quiet", "--", "./missing"}).status == 127);
}

}  // namespace zeshim::test
