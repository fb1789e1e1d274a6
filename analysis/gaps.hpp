#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Why a set of logs may not tell all that its processes did.
namespace zeshim {

enum class Gap : std::uint8_t { size_limit, lost_records, cut_short, unreadable, unseen, no_exit };

// Returns the gap that a note with this reason reports, if any.
std::optional<Gap> gap_of_note(std::string_view reason);

class Gaps {
public:
    struct Entry {
        std::string_view code;
        std::string detail;  // "2 logs reached log.max_size_mb"
        std::uint64_t logs = 0;
    };

    void add(Gap gap) { ++logs_.at(static_cast<std::size_t>(gap)); }
    bool has(Gap gap) const { return logs_.at(static_cast<std::size_t>(gap)) > 0; }
    std::vector<Entry> entries() const;
    // Ignores `no_exit`: a process that did not exit normally has still logged all of its kernels.
    bool may_hide_kernels() const;
    // Returns the entries in one line, which is empty if there are none.
    std::string described() const;

private:
    std::array<std::uint64_t, static_cast<std::size_t>(Gap::no_exit) + 1> logs_{};
};

}  // namespace zeshim
