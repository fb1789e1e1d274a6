#pragma once

#include <cstdint>
#include <optional>
#include <string>

// What the shim and the command both take from the environment, through secure_getenv.
namespace zeshim::environment {

// `zeshim prepare` sets this variable for the library in its child processes.
inline constexpr const char* prepare_variable = "ZESHIM_PREPARING";
// `zeshim inspect` and `zeshim explain` likewise set this variable, to "explore" or "list".
inline constexpr const char* inspect_variable = "ZESHIM_INSPECTING";
// `zeshim run` sets this variable for a driver that has its own C library. The value is the dynamic
// linker and then the library folders, separated by colons.
inline constexpr const char* linker_variable = "ZESHIM_LINKER";

// An empty value counts as unset.
std::optional<std::string> variable(const char* name);

// Returns whether ZESHIM_DISABLE is set and is not "0", without allocating.
bool disabled() noexcept;

// Returns ZESHIM_LOG_DIR, else $XDG_STATE_HOME/zeshim/logs. Like the folders below, the path is
// absolute, or empty if there is no home either.
std::string log_dir();
bool is_default_log_dir(const std::string& dir);
// Returns ZESHIM_DUMP_DIR, else "dumps" in the log folder.
std::string dump_dir();
// Returns ZESHIM_CACHE_DIR, else $XDG_CACHE_HOME/zeshim.
std::string cache_dir();
// Returns ZESHIM_STACKS, else $XDG_CACHE_HOME/zeshim-stacks, where scripts/setup unpacks drivers.
std::string stacks_dir();

// Returns ZESHIM_SITE_CONFIG, else /etc/zeshim/zeshim.toml.
std::string site_config();
// Returns $XDG_CONFIG_HOME/zeshim/zeshim.toml, or an empty path if there is no home either.
std::string user_config();

// Reads the rank from the usual PMI, PMIx, Open MPI, PALS and Slurm variables.
std::optional<std::uint32_t> rank();

// Returns an id that all ranks of one parallel launch share, and no other launch has.
std::optional<std::string> job_id();

// Returns ZESHIM_RUN_ID, else job_id(), else a new id at each call. An id has only letters, digits,
// '-' and '_'.
std::string run_id();

}  // namespace zeshim::environment
