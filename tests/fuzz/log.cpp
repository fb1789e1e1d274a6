#include "formats/log/reader.hpp"
#include "formats/log/writer.hpp"
#include "tests/fuzz/target.hpp"

namespace zeshim::fuzz {
namespace {

struct Rewriter : log::Sink {
    void take(const log::Stamp& stamp, log::AnyRecord record) override {
        lines += log::to_line(stamp, record);
    }
    void skip(std::size_t /*line*/, const std::string& /*why*/) override { ++skipped; }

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
