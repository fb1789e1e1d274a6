#include "shim/runtime.hpp"

#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/stream_plugs.hpp"
#include "base/warning.hpp"
#include "policies/config/environment.hpp"
#include "shim/driver/api.hpp"
#include "shim/python_script.hpp"

namespace zeshim {
namespace {

constinit std::atomic<Runtime*> instance = nullptr;
constinit Lock start_lock;

bool driver_is_simulated() {
    const auto receiver = environment::variable("SetCommandStreamReceiver");
    return environment::variable("NEOReadDebugKeys") == "1" && receiver && receiver != "0" &&
           receiver != "-1";
}

std::unique_ptr<Runtime> make_runtime() {
    auto made = std::make_unique<Runtime>();
    log::Process process{.zeshim_version = ZESHIM_VERSION,
                         .app = program_invocation_short_name,
                         .simulated = driver_is_simulated()};
    try {
        made->config = Config::from_environment();
    } catch (const ConfigError& error) {
        made->config = Config::all_off();
        process.config_error = error.what();
    }
    made->app = process.app;
    made->script = python_script();
    if (!made->script.empty()) process.script = made->script;
    made->settings = made->config.resolve({.app = made->app, .script = made->script}).settings;
    made->traces_launches = made->config.may_change("trace.launches");
    made->timing = made->traces_launches || made->config.may_change("timing.enabled") ||
                   made->config.may_change("rebuild.select");
    made->run = environment::run_id();
    made->simulated = process.simulated;
    made->prepares = environment::variable(environment::prepare_variable).has_value();
    const std::optional<std::string> inspection =
        environment::variable(environment::inspect_variable);
    made->explores = inspection == "explore";
    made->only_lists = inspection == "list";
    made->dump_dir = environment::dump_dir();
    made->cache_dir = environment::cache_dir();

    process.mode = made->settings.mode == Mode::observe ? "observe" : "enforce";
    process.rules = made->config.rule_origins();
    if (process.config_error) warn(fmt::format("{}; all policies are off", *process.config_error));
    if (made->settings.log.enabled) {
        made->log.open(environment::log_dir(), std::uint64_t{made->settings.log.max_size_mb} << 20,
                       made->run, std::move(process));
        made->timeline.open(made->settings);
    }
    return made;
}

void lock_for_fork() {
    plug_lock.lock();
    tables_lock.lock();
}

void unlock_after_fork() {
    tables_lock.unlock();
    plug_lock.unlock();
}

void continue_in_child() {
    unlock_after_fork();
    if (has_started()) {
        runtime().log.forget_file();
        runtime().timeline.forget();
    }
    InterruptibleLock::free_all_after_fork();
}

void watch_forks() { pthread_atfork(lock_for_fork, unlock_after_fork, continue_in_child); }

Hash key_of(const log::Kernel& kernel) {
    Hash key;
    key.add(kernel.kernel_id).add(kernel.driver_version).add(kernel.reason).add(kernel.build);
    return key.add(kernel.for_group_items.value_or(0)).add(kernel.builds_by_size.value_or(""));
}

struct ProcessScheduler {
    std::shared_ptr<engine::Scheduler> scheduler;
    ProcessScheduler* inherited;  // left as the fork found it
};

constinit std::atomic<ProcessScheduler*> newest = nullptr;

}  // namespace

bool Runtime::log_pending(const log::Pending& kernel) {
    const bool is_news = log.is_news(key_of(kernel).add(log::Pending::type));
    if (is_news) log.write(kernel);
    return is_news;
}

void Runtime::log_race(const log::Race& race) {
    if ((!race.cached && !race.times.empty()) ||
        log.is_news(Hash()
                        .add(race.kernel_id)
                        .add(race.for_group_items.value_or(0))
                        .add(race.from_items.value_or(0))
                        .add(race.outcome)))
        log.write(race);
}

void Runtime::log_kernel(const log::Kernel& kernel, std::span<const log::Candidate> tried,
                         engine::Repeat repeat) {
    if (!log.is_news(key_of(kernel)) && repeat == engine::Repeat::left_out) return;
    std::string lines;
    for (const log::Candidate& candidate : tried) lines += log.line(candidate);
    log.write_lines(lines + log.line(kernel));
}

bool disabled() noexcept {
    enum class Answer : std::uint8_t { unread, no, yes };
    static constinit std::atomic<Answer> answer = Answer::unread;
    if (answer == Answer::unread) answer = environment::disabled() ? Answer::yes : Answer::no;
    return answer == Answer::yes;
}

bool start_runtime() noexcept {
    if (has_started()) return true;
    if (disabled()) return false;
    return guarded("starting", [] {
        static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, watch_forks);
        const std::lock_guard guard(start_lock);
        if (!instance) instance = make_runtime().release();
    });
}

bool has_started() noexcept { return instance.load(std::memory_order_acquire) != nullptr; }

Runtime& runtime() noexcept { return *instance.load(std::memory_order_acquire); }

void log_failure(const char* what, const std::exception& error) noexcept {
    Runtime* started = instance.load(std::memory_order_acquire);
    if (!started) return;
    try {
        log::Note note{.reason = "internal_error",
                       .detail = fmt::format("{} failed: {}", what, error.what())};
        if (const auto* refusal = dynamic_cast<const DriverError*>(&error)) {
            note.error_code = refusal->code;
        }
        started->log.write(note);
    } catch (const std::exception&) {
        return;  // no memory even for the note
    }
}

const std::shared_ptr<engine::Scheduler>& scheduler() {
    ProcessScheduler* found = newest;
    if (found && found->scheduler->is_of_this_process()) return found->scheduler;
    auto made = std::make_unique<ProcessScheduler>(ProcessScheduler{
        std::make_shared<engine::Scheduler>(runtime().settings.rebuild.max_workers), found});
    return (newest.compare_exchange_strong(found, made.get()) ? made.release() : found)->scheduler;
}

void finish_searches(engine::AtExit searches) noexcept {
    const ProcessScheduler* found = newest;
    if (!found || !found->scheduler->is_of_this_process()) return;
    const OwnWork scope;
    found->scheduler->finish_all(searches);
    engine::break_off_races();
}

}  // namespace zeshim
