#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace zeshim {

enum class Mode : std::uint8_t { enforce, observe };
enum class Wait : std::uint8_t { launch, never };
enum class Select : std::uint8_t { by_cost, measure, remeasure };
enum class Queries : std::uint8_t { original, rebuilt };
enum class LaunchFallbackMode : std::uint8_t { automatic, always, off };

// Every option's value for one subject. Members are named after their TOML keys.
struct Settings {
    Mode mode = Mode::enforce;
    std::uint32_t max_group_size = 0;  // the user's promise, in work-items; 0 promises nothing

    struct {
        std::string use;  // one recipe, or recipes by launch size; empty lets a search choose
        Select select = Select::by_cost;
        double min_gain = 0.02;
        Wait wait = Wait::launch;
        Queries queries = Queries::original;
        bool compile = true;
        bool private_memory = false;
        bool finish_unlaunched = false;
        std::uint32_t timeout_seconds = 120;
        double min_occupancy = 0.25;
        std::uint32_t max_memory_percent = 5;
        std::uint32_t max_workers = 0;  // 0 means one for each free core
    } rebuild;

    struct {
        bool enabled = true;
        std::uint32_t spill_threshold = 0;
    } large_grf;

    struct {
        std::uint32_t force = 0;
        std::vector<std::uint32_t> forbid;
    } registers;

    // The values that were given for the cures' own keys, which each cure's file declares.
    std::map<std::string_view, std::uint32_t> cure_values;

    struct {
        LaunchFallbackMode mode = LaunchFallbackMode::automatic;
    } launch_fallback;

    struct {
        bool enabled = false;
    } timing;

    struct {
        bool launches = false;
        std::uint32_t max_size_mb = 16;
    } trace;

    struct {
        bool enabled = true;
    } machine_code;
    struct {
        bool enabled = false;
    } pressure;

    struct {
        std::vector<std::string> add_options;
        std::vector<std::string> remove_options;
    } build;

    struct {
        bool enabled = false;
        std::string dir;  // an absolute path; empty means environment::dump_dir()
    } dump;

    struct {
        std::string spirv;  // an absolute path; empty replaces nothing
    } replace;

    struct {
        bool enabled = true;
        std::uint32_t max_size_mb = 1024;
        std::vector<std::string> shared;  // absolute paths
    } cache;

    struct {
        bool enabled = true;
        std::uint32_t max_size_mb = 64;
        std::uint32_t flush_seconds = 30;  // the longest wait; the first flushes come sooner
    } log;
};

}  // namespace zeshim
