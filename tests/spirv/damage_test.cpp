// Input that no compiler wrote. These tests tell most under the sanitizers.
#include <fmt/core.h>

#include <catch2/catch_test_macros.hpp>
#include <cstring>

#include "formats/spirv/instruction.hpp"
#include "formats/spirv/waiting.hpp"
#include "tests/spirv/generator.hpp"
#include "tests/spirv/modules.hpp"

namespace zeshim::test {
namespace {

using spirv::Word;

// Returns whether every step accepted the module. Only FormatError counts as a refusal.
bool survives_everything(ByteView code) try {
    const spirv::Module module(code);
    for (const spirv::Kernel& kernel : module.kernels()) {
        module.signature(kernel);
        module.simd_dependence(kernel);
        module.lockstep_sign(kernel);
        spirv::groups_may_wait(module, kernel, {});
        spirv::require_simd(module, kernel.name, 16);
        move_arrays(code, kernel.name, {16, 1 << 16});
    }
    return true;
} catch (const FormatError&) {
    return false;
}

void set_word(Bytes& code, std::size_t offset, Word value) {
    std::memcpy(&code[offset * sizeof value], &value, sizeof value);
}

// Kernel i calls function i, which calls function i + 1; the last holds a sub-group instruction.
Bytes chain_of_kernels(Word count) {
    constexpr Word void_type = 1;
    constexpr Word function_type = 2;
    const auto function_id = [](Word number) { return 3 + 3 * number; };
    spirv::Writer out;
    out.copy(Bytes(spirv::header_words * sizeof(Word)));
    out.set_word(0, spv::MagicNumber);
    out.set_word(spirv::bound_word, function_id(count));
    for (Word number = 0; number < count; ++number) {
        out.add(spv::OpEntryPoint, {spv::ExecutionModelKernel, function_id(number)},
                spirv::encode_string(fmt::format("k{}", number)));
    }
    out.add(spv::OpTypeVoid, {void_type});
    out.add(spv::OpTypeFunction, {function_type, void_type});
    for (Word number = 0; number < count; ++number) {
        const Word id = function_id(number);
        out.add(spv::OpFunction, {void_type, id, 0, function_type});
        out.add(spv::OpLabel, {id + 1});
        const bool last = number + 1 == count;
        out.add(last ? spv::OpSubgroupBallotKHR : spv::OpFunctionCall,
                {void_type, id + 2, last ? id + 1 : id + 3});
        out.add(spv::OpReturn, {});
        out.add(spv::OpFunctionEnd, {});
    }
    return out.take();
}

}  // namespace

TEST_CASE("a module may lie at any address") {
    const Bytes code = chain_of_kernels(3);
    Bytes shifted(code.size() + 1);
    std::memcpy(&shifted[1], code.data(), code.size());
    CHECK(cut(ByteView(shifted).subspan(1), "k1") == cut(code, "k1"));
}

TEST_CASE("a huge bound costs nothing, and one that is too small is refused") {
    Bytes code = chain_of_kernels(3);
    set_word(code, spirv::bound_word, 0xffffffff);
    CHECK(survives_everything(code));
    set_word(code, spirv::bound_word, 4);
    CHECK_THROWS_AS(spirv::Module(code), FormatError);
}

TEST_CASE("a truncated module is refused") {
    const Bytes code = chain_of_kernels(1);
    const std::size_t header = spirv::header_words * sizeof(Word);
    for (std::size_t size = 0; size < code.size(); ++size) {
        CHECK(survives_everything(Bytes(code.data(), code.data() + size)) == (size == header));
    }
}

TEST_CASE("a call chain 50,000 deep needs no stack, and no time for each kernel") {
    constexpr Word count = 50000;
    const Bytes code = chain_of_kernels(count);
    const spirv::Module module(code);
    Word dependent = 0;
    for (const spirv::Kernel& kernel : module.kernels()) {
        dependent += module.simd_dependence(kernel) && module.signature(kernel).empty() ? 1 : 0;
    }
    CHECK(dependent == count);
    CHECK(!module.lockstep_sign(module.kernels()[0]));
    CHECK(!spirv::groups_may_wait(module, module.kernels()[0], {}));
    CHECK(count_opcode(cut(code, "k0"), spv::OpFunction) == count);
}

TEST_CASE("a damaged module is handled or refused") {
    const TempDir dir;
    const Bytes intact =
        load(compile_spirv(dir, "k", generator_prelude() + generate_kernel("k", 5), "-w"));
    const std::size_t words = intact.size() / sizeof(Word);
    Random random(1);
    unsigned accepted = 0;
    constexpr unsigned trials = 300;
    for (unsigned trial = 0; trial < trials; ++trial) {
        Bytes code = intact;
        for (unsigned left = 1 + random.below(3); left > 0; --left) {
            const Word donor = spirv::word_at(intact, random.below(words));
            set_word(code, random.below(words), random.below(4) == 0 ? ~random.below(2) : donor);
        }
        accepted += survives_everything(code) ? 1 : 0;
    }
    CHECK(accepted > 0);
    CHECK(accepted < trials);
}

}  // namespace zeshim::test
