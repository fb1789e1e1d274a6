#pragma once

#include <atomic>
#include <span>

#include "base/hash.hpp"
#include "engine/worker.hpp"
#include "formats/log/records.hpp"
#include "policies/config/config.hpp"

// What a front end gives the engine. Both outlive every search.
namespace zeshim::engine {

// The process that the engine works in.
class Host {
public:
    virtual ~Host() = default;

    // From any thread.
    virtual void log_note(const log::Note& note) = 0;
    virtual void log_kernel(const log::Kernel& kernel, std::span<const log::Candidate> tried) = 0;
    virtual void log_span(const log::Span& /*span*/) {}

    Config config;
    std::string app;
    Settings settings;  // for the application as a whole
    std::string dump_dir;
    std::string cache_dir;

    // Each is found out once, and holds from then on.
    std::atomic<bool> cache_is_unusable = false;
    std::atomic<bool> dump_has_failed = false;
    std::atomic<bool> other_rank_has_stalled = false;
};

// How to build for one device.
struct Toolchain {
    void give_up_on_worker(Host& host, const std::string& cause) {
        if (worker_cannot_start.exchange(true)) return;
        host.log_note(
            {.level = "info", .reason = enum_name(ReasonCode::no_worker), .detail = cause});
    }

    bool can_read_code() const { return !decoder.empty() && !worker_cannot_start; }

    Hash hash;                           // of all that changes what a source compiles to
    std::vector<std::string> variables;  // that steer the compiler, each NAME=VALUE
    std::unique_ptr<Worker> worker;
    std::vector<std::string> launcher;  // by which any process can start a worker as this one does
    std::string decoder;                // the path of the compiler's libiga, if it has one
    std::atomic<bool> worker_cannot_start = false;
    std::atomic<bool> reading_has_failed = false;
    // Learnt from a rebuild, on a device that does not list its register sizes.
    std::atomic<bool> ignores_register_sizes = false;
};

}  // namespace zeshim::engine
