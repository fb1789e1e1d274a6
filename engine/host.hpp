#pragma once

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <span>

#include "base/clock.hpp"
#include "base/hash.hpp"
#include "engine/cache.hpp"
#include "engine/worker.hpp"
#include "formats/log/records.hpp"
#include "policies/config/config.hpp"

// What a front end gives the engine: a Host and a Toolchain. Both outlive every search.
namespace zeshim::engine {

// The reason that is logged for a step that `zeshim prepare` could not finish.
inline constexpr const char* unprepared_note = "unprepared";

// What happens to a record that repeats a recent one in the log.
enum class Repeat : bool { left_out, written };

// The process that the engine works in.
class Host {
public:
    virtual ~Host() = default;

    // Any thread may call these.
    virtual void log_note(const log::Note& note) = 0;
    // Returns false if the record was a repeat, and so was left out.
    virtual bool log_pending(const log::Pending& kernel) = 0;
    virtual void log_kernel(const log::Kernel& kernel, std::span<const log::Candidate> tried,
                            Repeat repeat) = 0;
    virtual void log_race(const log::Race& /*race*/) {}
    virtual void log_span(const log::Span& /*span*/) {}

    Config config;
    std::string app;
    std::string script;  // what `app` runs, if `app` is Python
    std::string run;     // the same on all ranks of a job
    Settings settings;   // for the application as a whole
    std::string dump_dir;
    std::string cache_dir;
    bool simulated = false;   // the driver is in its no-GPU mode
    bool prepares = false;    // fills a cache for later runs, and launches nothing
    bool explores = false;    // also tries configuration keys that are off, for advice
    bool only_lists = false;  // reads no machine code where the driver's figures suffice
    Cache cache{*this};

    // Once set, these flags stay set.
    std::atomic<bool> dump_has_failed = false;
    std::atomic<bool> other_rank_has_stalled = false;
};

// How to build for one device.
struct Toolchain {
    Hash hash;                           // of the device's model, the driver and the compiler
    std::string compiler;                // names the driver, the compiler and zeshim
    std::vector<std::string> variables;  // those that steer the compiler, each NAME=VALUE
    std::unique_ptr<Worker> worker;
    // The words before a worker's path, with which any process can start a worker as this one does.
    std::vector<std::string> launcher;
    std::string decoder;  // the path of the compiler's libiga, if it has one

    std::atomic<bool> has_kept_decoder = false;
    // These flags keep the log from reporting either problem twice.
    std::atomic<bool> has_lacked_worker = false;
    std::atomic<bool> reading_has_failed = false;
};

// Returns a span of this thread from `start_ns` until now.
inline log::Span span_since(std::uint64_t start_ns, std::string kind, std::string subject,
                            std::optional<std::string> build = {}) {
    return {.kind = std::move(kind),
            .subject = std::move(subject),
            .build = std::move(build),
            .start_ns = start_ns,
            .duration_ns = std::max(nanoseconds_since_epoch(), start_ns) - start_ns,
            .track = static_cast<std::uint32_t>(gettid())};
}

}  // namespace zeshim::engine
