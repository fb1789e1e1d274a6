#include "formats/log/reader.hpp"
#include "formats/log/writer.hpp"
#include "tests/fuzz/target.hpp"

namespace zeshim::fuzz {
namespace {

struct Rewriter : log::Sink {
    using log::Sink::take;
    void take(const log::Stamp& stamp, const log::Process& record) override { add(stamp, record); }
    void take(const log::Stamp& stamp, const log::Kernel& record) override { add(stamp, record); }
    void take(const log::Stamp& stamp, const log::Launches& record) override { add(stamp, record); }
    void take(const log::Stamp& stamp, const log::Note& record) override { add(stamp, record); }
    void skip(std::size_t /*line*/, const std::string& /*why*/) override { ++skipped; }

    void add(const log::Stamp& stamp, const auto& record) { lines += log::to_line(stamp, record); }

    std::string lines;
    std::size_t skipped = 0;
};

}  // namespace

void exercise(ByteView input) {
    static log::Reader reader;
    Rewriter first;
    reader.read(as_text(input), first);
    Rewriter second;
    reader.read(first.lines, second);
    require(second.skipped == 0, "what was read can be written and read again");
}

}  // namespace zeshim::fuzz
