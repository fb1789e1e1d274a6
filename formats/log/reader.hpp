#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.hpp"
#include "formats/log/records.hpp"

namespace zeshim::log {

// Gets a log's records in order. The references last only for the call.
class Sink {
public:
    virtual ~Sink() = default;

    virtual void take(const Stamp& stamp, AnyRecord record) = 0;
    // Called for a damaged line, or for a record of a type that this release does not know.
    virtual void skip(std::size_t /*line*/, const std::string& /*why*/) {}
    // Called if the input's last line has no line ending, after that line was taken or skipped.
    virtual void ends_in_line(bool /*was_taken*/) {}
    virtual bool wants_more() const { return true; }
};

// Reads any number of logs, one after another, in constant memory. Unknown fields are ignored
// and missing ones keep their defaults, so that older and newer logs of one version open.
class Reader {
public:
    Reader();
    ~Reader();

    // If the input is not a log at all, both functions return the reason, and give the sink
    // nothing. A record of a greater format version throws FormatError.
    std::optional<std::string> read(const File& file, Sink& sink);
    std::optional<std::string> read(std::string_view content, Sink& sink);

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace zeshim::log
