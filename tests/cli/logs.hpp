#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/log/writer.hpp"
#include "tests/support/log.hpp"
#include "tests/support/process.hpp"

// Logs made to order with the shim's own writer, and a place to run the command on them.
namespace zeshim::test {

// These kernels are built as SIMD16 with 128 registers, on a device with 8 EUs of 8 threads and 64
// KiB of local memory.
log::Kernel healthy(const std::string& name);
log::Kernel kept(const std::string& name, std::uint32_t spill);
log::Kernel rebuilt(const std::string& name, std::uint32_t before, std::uint32_t after);

// One process's log, which starts with a process record and a device record.
class Log {
public:
    struct Origin {
        std::string run = "run";
        std::optional<std::uint32_t> rank;
        std::uint64_t time_ms = 1000;
        std::uint32_t pid = 100;
        std::uint32_t parent_pid = 1;
        std::string app = "solver";
    };

    Log() : Log(Origin{}) {}
    explicit Log(const Origin& origin);

    template <typename Record>
    Log& add(const Record& record) {
        text_ += log::to_line(stamp_, record);
        return *this;
    }
    // Adds the kernel's record, then its launches. Launches whose groups are too large for a
    // rebuild count as fallbacks to the original.
    Log& run(const log::Kernel& kernel, std::uint64_t launches = 1, std::uint32_t items = 64);
    Log& launch(const log::Kernel& kernel, std::uint64_t launches, std::uint32_t items = 64);

    const std::string& text() const { return text_; }
    std::string file_name() const;

private:
    log::Stamp stamp_;
    std::string text_;
};

// A folder that is the command's working directory and home, with the log folder `logs`.
class Sandbox {
public:
    Command command(const Arguments& arguments, const Environment& more = {}) const;
    Outcome zeshim(const Arguments& arguments, const Environment& more = {}) const;
    // These two throw unless the command succeeds.
    std::string output(const Arguments& arguments, const Environment& more = {}) const;
    Json json(const Arguments& arguments) const;

    // Returns the file's path.
    std::string save(const Log& log, const std::string& folder = "logs") const;

    TempDir dir;
};

// Returns the kernel names in a report's or a diff's JSON, in order and joined by spaces.
std::string kernel_names(const Json& document);
Json kernel_in(const Json& document, const std::string& name);

// Returns the first line that holds `part`, with each run of spaces reduced to one space. The
// result is empty if no line does.
std::string line_with(const std::string& output, std::string_view part);

}  // namespace zeshim::test
