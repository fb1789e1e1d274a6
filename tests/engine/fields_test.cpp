#include "formats/fields.hpp"

#include <catch2/catch_test_macros.hpp>

#include "engine/job.hpp"

namespace zeshim::test {

TEST_CASE("a record is named fields, and an enum its name") {
    CHECK(fields::encode(engine::Failure{{ReasonCode::timed_out, "late"}, 7}) ==
          "reason 31:code 9:timed_out\ndetail 4:late\n\nerror_code 1:7\n");
}

TEST_CASE("any bytes come back as they were") {
    const std::string awkward("\xff\0 3:\nkernels 1:x\n", 18);
    const engine::Job job{
        {.program = true, .flags = awkward, .inputs = {{{0, 255}, "", {{1, ~0ULL}}}, {}}},
        {awkward, ""},
        256};
    const auto back = fields::decode<engine::Job>(fields::encode(job));
    CHECK((back.source.program && !back.source.native && back.assumed_registers == 256));
    CHECK(back.source.flags == awkward);
    CHECK(back.kernels == job.kernels);
    REQUIRE(back.source.inputs.size() == 2);
    CHECK(back.source.inputs[0].code == job.source.inputs[0].code);
    CHECK(back.source.inputs[0].constants == job.source.inputs[0].constants);
}

TEST_CASE("a record that is cut short, or of another layout, is refused") {
    const std::string whole = fields::encode(engine::Job{{.inputs = {{{1, 2, 3}}}}, {"k"}, 256});
    for (std::size_t size = 0; size < whole.size(); ++size) {
        CHECK_THROWS_AS(fields::decode<engine::Job>(whole.substr(0, size)), FormatError);
    }
    CHECK_THROWS_AS(fields::decode<engine::Job>(whole + "more 1:x\n"), FormatError);
    CHECK_THROWS_AS(fields::decode<Reason>("code 3:new\ndetail 0:\n"), FormatError);
    CHECK_THROWS_AS(fields::decode<Reason>("code 18446744073709551615:"), FormatError);
    CHECK_THROWS_AS(fields::decode<SpecConstant>("id 10:4294967296\nvalue 1:0\n"), FormatError);
}

}  // namespace zeshim::test
