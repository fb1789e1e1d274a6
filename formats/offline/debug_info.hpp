#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"

// The DWARF that the compiler puts in a native binary whose SPIR-V has debug information.
namespace zeshim::offline {

struct SourceLine {
    std::uint32_t file = 0;  // an index into `DebugInfo::files`
    std::uint32_t line = 0;  // 0 if there is no line

    auto operator<=>(const SourceLine&) const = default;
};

// The debug information of one kernel. Offsets are into its machine code.
struct DebugInfo {
    struct Row {
        std::uint32_t offset = 0;  // the row applies from this offset on
        SourceLine source;
    };
    struct InlinedCall {
        std::uint32_t begin = 0;
        std::uint32_t end = 0;
        SourceLine caller;
    };
    struct Variable {
        std::string name;
        SourceLine declared;
    };

    std::vector<std::string> files;
    std::vector<Row> rows;           // by ascending offset
    std::vector<InlinedCall> calls;  // each call comes before the calls inside it
    bool has_variables = false;      // false if the binary has only line tables
    std::vector<Variable> spilled;   // some part of each lies in scratch space at some time
};

class DebugReader {
public:
    // Debug information that is damaged counts as absent.
    explicit DebugReader(ByteView binary);
    DebugReader(const DebugReader&) = delete;
    DebugReader& operator=(const DebugReader&) = delete;
    ~DebugReader();

    std::optional<DebugInfo> read(const std::string& kernel) const;

private:
    struct Units;
    std::unique_ptr<Units> units_;
};

}  // namespace zeshim::offline
