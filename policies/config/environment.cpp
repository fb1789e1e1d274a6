#include "policies/config/environment.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <system_error>

#include "base/file.hpp"
#include "base/hash.hpp"

namespace zeshim::environment {
namespace {

std::optional<std::uint32_t> number(const char* name) {
    const std::string digits = variable(name).value_or("");
    const char* const last = digits.data() + digits.size();
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), last, value);
    if (error != std::errc{} || end != last) return std::nullopt;
    return value;
}

// The XDG specification has relative values ignored.
std::string xdg_path(const char* name, const char* default_in_home, const std::string& tail) {
    const std::string base = variable(name).value_or("");
    if (base.starts_with('/')) return absolute_path(tail, base);
    const std::string home = variable("HOME").value_or("");
    if (!home.starts_with('/')) return {};
    return absolute_path(tail, absolute_path(default_in_home, home));
}

std::string default_log_dir() { return xdg_path("XDG_STATE_HOME", ".local/state", "zeshim/logs"); }

// Empty for a relative path once the working directory is gone.
std::string resolved(const std::string& path) {
    try {
        return absolute_path(path);
    } catch (const std::system_error&) {
        return {};
    }
}

std::string hashed_id(const char* launcher, const std::string& identity) {
    return fmt::format("{}-{}", launcher, Hash().add(identity).short_hex());
}

// Batch scripts and interactive shells are steps too, but hold many launches.
std::optional<std::string> slurm_step() {
    constexpr std::uint32_t first_special_step = 0xfffffff0;
    const auto job = number("SLURM_JOB_ID");
    const auto step = number("SLURM_STEP_ID");
    if (!job || !step || *step >= first_special_step) return std::nullopt;
    if (variable("SLURM_PTY_PORT") && number("SLURM_STEP_NUM_TASKS").value_or(1) == 1) {
        return std::nullopt;
    }
    return fmt::format("slurm-{}-{}", *job, *step);
}

std::string new_run_id() {
    timespec now{};
    ::clock_gettime(CLOCK_REALTIME, &now);
    tm utc{};
    ::gmtime_r(&now.tv_sec, &utc);
    const Hash salt = Hash().add(std::uint64_t(now.tv_nsec)).add(std::uint64_t(::getpid()));
    return fmt::format("{}{:02}{:02}-{:02}{:02}{:02}-{}", utc.tm_year + 1900, utc.tm_mon + 1,
                       utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec,
                       salt.short_hex().substr(0, 6));
}

}  // namespace

std::optional<std::string> variable(const char* name) {
    const char* const value = ::secure_getenv(name);
    if (value == nullptr || *value == '\0') return std::nullopt;
    return value;
}

bool disabled() noexcept {
    const char* const value = ::secure_getenv("ZESHIM_DISABLE");
    return value != nullptr && *value != '\0' && std::strcmp(value, "0") != 0;
}

std::string log_dir() {
    if (const auto dir = variable("ZESHIM_LOG_DIR")) return resolved(*dir);
    return default_log_dir();
}

bool is_default_log_dir(const std::string& dir) {
    const std::string usual = default_log_dir();
    return !usual.empty() && (dir == usual || dir == usual + '/');
}

std::string dump_dir() {
    if (const auto dir = variable("ZESHIM_DUMP_DIR")) return resolved(*dir);
    const std::string logs = log_dir();
    return logs.empty() ? logs : logs + "/dumps";
}

std::string cache_dir() {
    if (const auto dir = variable("ZESHIM_CACHE_DIR")) return resolved(*dir);
    return xdg_path("XDG_CACHE_HOME", ".cache", "zeshim");
}

std::string stacks_dir() {
    if (const auto dir = variable("ZESHIM_STACKS")) return resolved(*dir);
    return xdg_path("XDG_CACHE_HOME", ".cache", "zeshim-stacks");
}

std::string site_config() {
    return variable("ZESHIM_SITE_CONFIG").value_or("/etc/zeshim/zeshim.toml");
}

std::string user_config() { return xdg_path("XDG_CONFIG_HOME", ".config", "zeshim/zeshim.toml"); }

// Slurm comes last here and below: under mpirun its variables describe mpirun's daemons.
std::optional<std::uint32_t> rank() {
    for (const char* name :
         {"PMIX_RANK", "OMPI_COMM_WORLD_RANK", "PALS_RANKID", "PMI_RANK", "SLURM_PROCID"}) {
        if (const auto value = number(name)) return value;
    }
    return std::nullopt;
}

std::optional<std::string> job_id() {
    // Open MPI 4's namespace has 16 bits of entropy; its transport key is random for each launch.
    const std::string key = variable("OMPI_MCA_orte_precondition_transports").value_or("");
    if (const auto space = variable("PMIX_NAMESPACE")) {
        auto step = slurm_step();
        if (step && space->starts_with("slurm.")) return step;
        return hashed_id("pmix", *space + key);
    }
    if (const auto job = variable("OMPI_MCA_ess_base_jobid")) return hashed_id("ompi", *job + key);
    if (const auto application = variable("PALS_APID")) return hashed_id("pals", *application);
    if (const auto launch = variable("I_MPI_HYDRA_UUID")) return hashed_id("hydra", *launch);
    if (auto step = slurm_step()) return step;
    for (const char* name : {"PMI_KVSNAME", "PMI_JOBID"}) {
        if (const auto job = variable(name)) return hashed_id("pmi", *job);
    }
    return std::nullopt;
}

std::string run_id() {
    if (const auto given = variable("ZESHIM_RUN_ID")) return safe_file_name(*given);
    if (const auto job = job_id()) return *job;
    return new_run_id();
}

}  // namespace zeshim::environment
