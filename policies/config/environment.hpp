#pragma once

#include <cstdint>
#include <optional>
#include <string>

// What the shim and the command both take from the environment, through secure_getenv.
namespace zeshim::environment {

// `zeshim prepare` sets this one for the library in its own children.
inline constexpr const char* prepare_variable = "ZESHIM_PREPARING";
// `zeshim inspect` and `zeshim explain` set this one in the same way, to "explore" or "list".
inline constexpr const char* inspect_variable = "ZESHIM_INSPECTING";
// `zeshim run` sets this one for a driver that has a C library of its own. It holds the dynamic
// linker and then the folders of the libraries, with colons between.
inline constexpr const char* linker_variable = "ZESHIM_LINKER";

// Empty counts as unset.
std::optional<std::string> variable(const char* name);

// Whether ZESHIM_DISABLE is set, and is not "0". It does not allocate.
bool disabled() noexcept;

// Absolute. ZESHIM_LOG_DIR, else $XDG_STATE_HOME/zeshim/logs. Empty if there is no home either.
std::string log_dir();
bool is_default_log_dir(const std::string& dir);
// Absolute. ZESHIM_DUMP_DIR, else "dumps" in the log folder. Empty if there is none.
std::string dump_dir();
// Absolute. ZESHIM_CACHE_DIR, else $XDG_CACHE_HOME/zeshim. Empty if there is no home either.
std::string cache_dir();
// Where scripts/setup unpacks drivers: ZESHIM_STACKS, else $XDG_CACHE_HOME/zeshim-stacks.
std::string stacks_dir();

// ZESHIM_SITE_CONFIG, else /etc/zeshim/zeshim.toml.
std::string site_config();
// $XDG_CONFIG_HOME/zeshim/zeshim.toml. Empty if there is no home either.
std::string user_config();

// From the usual PMI, PMIx, Open MPI, PALS and Slurm variables.
std::optional<std::uint32_t> rank();

// What all ranks of one parallel launch share, and two launches do not.
std::optional<std::string> job_id();

// ZESHIM_RUN_ID, else job_id(), else a new id at each call. Letters, digits, '-' and '_' only.
std::string run_id();

}  // namespace zeshim::environment
