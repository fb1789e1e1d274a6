// A client's command line: [--tables] [--driver=N] STEP[=VALUE]...

#include <pthread.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <future>
#include <map>
#include <span>
#include <stdexcept>

#include "tests/clients/session.hpp"

namespace client {
namespace {

using Value = const std::string&;
using Step = void (*)(Session&, Value);

uint32_t number(Value value) { return static_cast<uint32_t>(std::stoul(value)); }

void prepare_and_launch(Session& s, Value kernel) {
    s.create_kernel(kernel);
    s.set_arguments();
    s.set_group_size();
    s.launch();
}

void print_thread_state() {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    std::printf("traps: %#x, SIGFPE blocked: %d\n", fegetexcept(), sigismember(&blocked, SIGFPE));
}

const std::map<std::string, Step>& module_steps() {
    static const std::map<std::string, Step> steps{
        {"traps", [](Session&, Value) { feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW); }},
        // NAME=VALUE
        {"setenv", [](Session&, Value v) { putenv(strdup(v.c_str())); }},
        {"ballast",
         [](Session&, Value megabytes) {
             static const std::string held(std::size_t{number(megabytes)} << 20, 'x');
         }},
        {"pause", [](Session&, Value) { std::fflush(stdout), pause(); }},
        {"thread-state", [](Session&, Value) { print_thread_state(); }},
        {"device", [](Session& s, Value) { s.print_device(); }},
        {"flags", [](Session& s, Value v) { s.flags = v; }},
        {"also", [](Session& s, Value file) { s.more_inputs.push_back(file); }},
        // ID:VALUE
        {"constant",
         [](Session& s, Value v) {
             s.constant = {number(v), number(v.substr(v.find(':') + 1))};
         }},
        {"module",
         [](Session& s, Value file) { s.create_module(file, ZE_MODULE_FORMAT_IL_SPIRV); }},
        {"native", [](Session& s, Value file) { s.create_module(file, ZE_MODULE_FORMAT_NATIVE); }},
        // The number of a format that Intel's driver has beyond the headers.
        {"source",
         [](Session& s, Value file) {
             s.create_module(file, static_cast<ze_module_format_t>(number("3")));
         }},
        {"variable", [](Session& s, Value name) { s.print_address(name); }},
        {"save", [](Session& s, Value file) { s.save_native_binary(file); }},
        {"link", [](Session& s, Value) { s.link_modules(); }},
        {"kernel", [](Session& s, Value name) { s.create_kernel(name); }},
        {"suggest", [](Session& s, Value) { s.use_suggested_group(); }},
        {"destroy", [](Session& s, Value) { s.destroy_module(); }},
    };
    return steps;
}

const std::map<std::string, Step>& launch_steps() {
    static const std::map<std::string, Step> steps{
        {"run", prepare_and_launch},
        {"arguments", [](Session& s, Value) { s.set_arguments(); }},
        {"short-lived-sampler", [](Session& s, Value) { s.pass_short_lived_sampler(); }},
        {"items", [](Session& s, Value v) { s.group_items = number(v); }},
        {"group", [](Session& s, Value v) { s.group_items = number(v), s.set_group_size(); }},
        {"count", [](Session& s, Value v) { s.group_count = number(v); }},
        {"most-groups", [](Session& s, Value) { s.use_most_cooperative_groups(); }},
        {"cooperative", [](Session& s, Value) { s.cooperative = true; }},
        {"event", [](Session& s, Value) { s.signal_new_event(0); }},
        {"timestamp-event",
         [](Session& s, Value) { s.signal_new_event(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP); }},
        {"immediate", [](Session& s, Value) { s.use_immediate_list(); }},
        {"from", [](Session& s, Value v) { s.newer_calls_from = v; }},
        {"launch", [](Session& s, Value) { s.launch(); }},
        {"launch-indirect", [](Session& s, Value) { s.launch_indirect(false); }},
        {"launch-multiple", [](Session& s, Value) { s.launch_indirect(true); }},
        {"launch-with-arguments", [](Session& s, Value) { s.launch_with_arguments(); }},
        {"launch-with-parameters", [](Session& s, Value) { s.launch_with_parameters(); }},
        {"payloads", [](Session& s, Value) { s.print_payloads(); }},
        {"execute", [](Session& s, Value times) { s.execute(times.empty() ? 1 : number(times)); }},
    };
    return steps;
}

void run_step(Session& session, const std::string& argument) {
    const std::string name = argument.substr(0, argument.find('='));
    const std::string value = name == argument ? "" : argument.substr(name.size() + 1);
    const auto& steps = module_steps().contains(name) ? module_steps() : launch_steps();
    if (!steps.contains(name)) throw std::runtime_error("unknown step " + name);
    steps.at(name)(session, value);
}

void run_on_small_stack(std::function<void()> work) {
    std::packaged_task<void()> task(std::move(work));
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 10);
    pthread_t thread{};
    const auto run = [](void* given) -> void* {
        (*static_cast<decltype(task)*>(given))();
        return nullptr;
    };
    if (pthread_create(&thread, &attributes, run, &task) != 0)
        throw std::runtime_error("no thread");
    pthread_attr_destroy(&attributes);
    pthread_join(thread, nullptr);
    task.get_future().get();
}

// What follows "small-stack" runs on a thread that has 64 KiB.
void run_all(Session& session, std::span<const std::string> steps) {
    for (; !steps.empty(); steps = steps.subspan(1)) {
        if (steps.front() == "small-stack") {
            return run_on_small_stack([&] { run_all(session, steps.subspan(1)); });
        }
        run_step(session, steps.front());
    }
}

}  // namespace

int run_steps(Resolver resolver, int argc, char** argv) try {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    bool use_tables = false;
    uint32_t driver = 0;
    std::vector<std::string> steps;
    for (Value argument : std::vector<std::string>(argv + 1, argv + argc)) {
        if (argument == "--tables") {
            use_tables = true;
        } else if (argument.starts_with("--driver=")) {
            driver = number(argument.substr(argument.find('=') + 1));
        } else {
            steps.push_back(argument);
        }
    }
    const Api api(resolver, use_tables);
    {
        Session session(api, driver);
        run_all(session, steps);
    }
    std::puts("done");
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "client: %s\n", error.what());
    return 1;
}

}  // namespace client
