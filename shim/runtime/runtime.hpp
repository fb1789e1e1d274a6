#pragma once

#include <exception>
#include <string>
#include <utility>

#include "policies/config.hpp"
#include "shim/runtime/log_file.hpp"

namespace zeshim {

// What the process reads once. It is made at the first Level Zero call and never destroyed, because
// hooks run before the shim's constructors and after its destructors.
struct Runtime {
    Config config;
    std::string app;
    Settings settings;  // for the application as a whole
    std::string dump_dir;
    std::string cache_dir;
    bool timing = false;
    LogFile log;
};

// ZESHIM_DISABLE, as it was at the first call.
bool disabled() noexcept;

// False if the shim is disabled or could not start; then every call passes through.
bool start_runtime() noexcept;

bool has_started() noexcept;
// Only once it has.
Runtime& runtime() noexcept;

// Marks work of the shim's own. The application's errno survives it, the thread cannot be cancelled
// inside it, and a layer's callback that creates a module or kernel meanwhile is passed through.
class OwnWork {
public:
    OwnWork() noexcept;
    OwnWork(const OwnWork&) = delete;
    OwnWork& operator=(const OwnWork&) = delete;
    ~OwnWork();

    static bool in_progress() noexcept;

private:
    int errno_;
    int cancel_state_ = 0;
};

void log_failure(const char* what, const std::exception& error) noexcept;

// Runs work of the shim's own. A failure is logged and goes no further; then this returns false.
template <typename Work>
bool guarded(const char* what, Work&& work) noexcept {
    const OwnWork scope;
    try {
        std::forward<Work>(work)();
        return true;
    } catch (const std::exception& error) {
        log_failure(what, error);
        return false;
    }
}

}  // namespace zeshim
