#include <catch2/catch_test_macros.hpp>

#include "engine/job.hpp"
#include "formats/encoding.hpp"

namespace zeshim::test {

TEST_CASE("a record is named fields, and an enum its name") {
    CHECK(fields::encode(engine::Failure{{ReasonCode::timed_out, "late"}, 7}) ==
          "reason 31:code 9:timed_out\ndetail 4:late\n\nerror_code 1:7\n");
}

TEST_CASE("any bytes come back as they were") {
    const std::string awkward("\xff\0 3:\nkernels 1:x\n", 18);
    const ModuleSource source{
        .program = true, .flags = awkward, .inputs = {{{0, 255}, "", {{1, ~0ULL}}}, {}}};
    const auto back = fields::decode<ModuleSource>(fields::encode(source));
    CHECK((back.program && !back.native));
    CHECK(back.flags == awkward);
    REQUIRE(back.inputs.size() == 2);
    CHECK(back.inputs[0].code == source.inputs[0].code);
    CHECK(back.inputs[0].constants == source.inputs[0].constants);
}

TEST_CASE("a record that is cut short, or of another layout, is refused") {
    const std::string whole = fields::encode(ModuleSource{.inputs = {{{1, 2, 3}}}});
    for (std::size_t size = 0; size < whole.size(); ++size) {
        CHECK_THROWS_AS(fields::decode<ModuleSource>(whole.substr(0, size)), FormatError);
    }
    CHECK_THROWS_AS(fields::decode<ModuleSource>(whole + "more 1:x\n"), FormatError);
    CHECK_THROWS_AS(fields::decode<Reason>("code 3:new\ndetail 0:\n"), FormatError);
    CHECK_THROWS_AS(fields::decode<Reason>("code 18446744073709551615:"), FormatError);
    CHECK_THROWS_AS(fields::decode<SpecConstant>("id 10:4294967296\nvalue 1:0\n"), FormatError);
}

}  // namespace zeshim::test
