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

// What a front end gives the engine. Both outlive every search.
namespace zeshim::engine {

// The reason of the note for a step that a preparation could not take.
inline constexpr const char* unprepared_note = "unprepared";

// Whether a record is left out if the log has had the same lately.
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
    std::string script;  // that it runs, if it is Python
    std::string run;     // the same on all ranks of a job
    Settings settings;   // for the application as a whole
    std::string dump_dir;
    std::string cache_dir;
    bool simulated = false;   // the driver is in its no-GPU mode
    bool prepares = false;    // it fills a cache for runs to come, and launches nothing
    bool explores = false;    // it also builds what keys that are off would give, for advice
    bool only_lists = false;  // it reads no code where the driver's figures tell enough
    Cache cache{*this};

    // Each is found out once, and holds from then on.
    std::atomic<bool> dump_has_failed = false;
    std::atomic<bool> other_rank_has_stalled = false;
};

// How to build for one device.
struct Toolchain {
    Hash hash;                           // of the device's model, the driver and the compiler
    std::string compiler;                // those two and zeshim, in words
    std::vector<std::string> variables;  // that steer the compiler, each NAME=VALUE
    std::unique_ptr<Worker> worker;
    std::vector<std::string> launcher;  // by which any process can start a worker as this one does
    std::string decoder;                // the path of the compiler's libiga, if it has one

    std::atomic<bool> has_kept_decoder = false;
    // The log says each of these once.
    std::atomic<bool> has_lacked_worker = false;
    std::atomic<bool> reading_has_failed = false;
};

// What this thread has done since then.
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
