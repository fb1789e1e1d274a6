#include "tests/spirv/generator.hpp"

#include <fmt/core.h>

#include <array>
#include <vector>

#include "tests/spirv/modules.hpp"

namespace zeshim::test {
namespace {

// The prelude has GET_<name>(element) and SET_<name>(element, value) for each.
struct Element {
    const char* name;
    bool scalar;
};

constexpr std::array<Element, 14> elements{{{"uchar", true},
                                            {"ushort", true},
                                            {"uint", true},
                                            {"uint", true},
                                            {"ulong", true},
                                            {"float", true},
                                            {"uchar4", false},
                                            {"uint3", false},
                                            {"float4", false},
                                            {"ulong2", false},
                                            {"Pair", false},
                                            {"Wide", false},
                                            {"Mixed", false},
                                            {"Packed", false}}};

struct Array {
    std::string name;
    Element element;
    unsigned rows;  // 0 for one dimension
    unsigned columns;
};

class Generator {
public:
    Generator(std::string name, std::uint64_t seed) : name_(std::move(name)), random_(seed) {}

    std::string run() {
        const unsigned count = 2 + random_.below(3);
        for (unsigned number = 0; number < count; ++number) declare(number);
        body_ += "for (int round = 0; round < rounds; ++round) {\n";
        for (unsigned left = 6 + random_.below(6); left > 0; --left)
            statement(random_.pick(arrays_));
        body_ += "barrier(CLK_LOCAL_MEM_FENCE);\n}\n";
        for (const Array& array : arrays_) {
            each(array,
                 fmt::format("x = x * 31 + GET_{}({});", array.element.name, current(array)));
        }
        return fmt::format(
            "{}kernel void {}(global uint* out, global const uint* in, int rounds) {{\n"
            "const size_t id = get_global_linear_id();\nuint x = in[id];\n{}out[id] = x;\n}}\n",
            helpers_, name_, body_);
    }

private:
    void declare(unsigned number) {
        Array array{fmt::format("a{}", number), random_.pick(elements),
                    random_.below(2) * (2 + random_.below(3)), 4 * (1 + random_.below(2))};
        if (number > 0 && random_.below(3) == 0) array.element = arrays_.back().element;
        if (array.element.scalar) array.columns *= 4;
        body_ += fmt::format("{} {}{}[{}]", array.element.name, array.name,
                             array.rows == 0 ? "" : fmt::format("[{}]", array.rows), array.columns);
        const unsigned initialiser = random_.below(4);
        if (initialiser == 0) {
            body_ += " = {};\n";
        } else if (initialiser == 1 && array.element.scalar) {
            body_ += " = {";
            for (unsigned left = array.columns; left > 0; --left)
                body_ += fmt::format("{},", random_.below(200));
            body_ += "};\n";
        } else {
            body_ += ";\n";
            each(array, fmt::format("SET_{}({}, in[id + 8 * r + c]);", array.element.name,
                                    current(array)));
        }
        arrays_.push_back(array);
    }

    static std::string current(const Array& array) {
        return array.name + (array.rows == 0 ? "[c]" : "[r][c]");
    }

    void each(const Array& array, const std::string& statement) {
        body_ += fmt::format("for (int r = 0; r < {}; ++r) for (int c = 0; c < {}; ++c) {{ {} }}\n",
                             std::max(array.rows, 1U), array.columns, statement);
    }

    std::string index(unsigned limit) {
        if (random_.below(4) == 0) return fmt::format("{}", random_.below(limit));
        return fmt::format("(x >> {}) % {}", random_.below(20), limit);
    }

    std::string row(const Array& array) {
        return array.rows == 0 ? array.name : fmt::format("{}[{}]", array.name, index(array.rows));
    }

    std::string element(const Array& array) {
        const std::string first = row(array);
        return fmt::format("{}[{}]", first, index(array.columns));
    }

    Array like(const Array& array) {
        const Array& other = random_.pick(arrays_);
        return std::string_view(other.element.name) == array.element.name ? other : array;
    }

    // Fills in: $T the element type, $R a row, $E an element, $O an element of any array of that
    // type, $N the row's length, $H a new helper's name, $S a random shift.
    std::string expand(std::string_view pattern, const Array& array) {
        std::string out;
        for (std::size_t at = 0; at < pattern.size(); ++at) {
            const char field = pattern[at] == '$' ? pattern[++at] : '\0';
            if (field == '\0') out += pattern[at];
            if (field == 'T') out += array.element.name;
            if (field == 'R') out += row(array);
            if (field == 'E') out += element(array);
            if (field == 'O') out += element(like(array));
            if (field == 'N') out += fmt::format("{}", array.columns);
            if (field == 'H') out += fmt::format("{}_helper{}", name_, helper_count_);
            if (field == 'S') out += fmt::format("{}", random_.below(20));
        }
        return out;
    }

    void statement(const Array& array) {
        struct Form {
            const char* statement;
            const char* helper = "";
            bool scalars_only = false;
        };
        static constexpr std::array<Form, 14> forms{{
            {"$T* p = &$E; SET_$T(*p, x + round);"},
            {"x += GET_$T($E);"},
            {"$T copy = $O; $E = copy;"},
            {"$T* p = (x >> $S & 1) ? &$E : &$O; uint old = GET_$T(*p); SET_$T(*p, x); x += old;"},
            {"barrier(CLK_LOCAL_MEM_FENCE);"},
            {"$T* p = $R; for ($T* end = p + x % $N; p != end; ++p) x += GET_$T(*p);"},
            {"$T* p = $R + $N - 1; x += GET_$T(p[-(int)(x % $N)]);"},
            {"x += $H($R, x % $N);",
             "NOINLINE uint $H(const $T* p, uint n) { uint s = 0; "
             "for (uint i = 0; i < n; ++i) s = s * 3 + GET_$T(p[i]); return s; }"},
            {"private $T* p = $H($R, x); SET_$T(*p, x);",
             "NOINLINE private $T* $H(private $T* p, uint x) { return p + x % $N; }"},
            {"x = $H(x);",
             "NOINLINE uint $H(uint x) { uint own[12]; for (int i = 0; i < 12; ++i) own[i] = x + "
             "i; "
             "own[x % 12] = 5; barrier(CLK_LOCAL_MEM_FENCE); return own[(x >> 4) % 12] * 9; }"},
            {"$T4 v = vload4(x % ($N / 4), $R); vstore3(v.wzy, (x >> $S) % ($N / 4), $R);", "",
             true},
            {"x += ((uchar*)$R)[(x >> $S) % ($N * sizeof($T))];", "", true},
            {"$T copy[$N]; __builtin_memcpy(copy, $R, sizeof copy); copy[x % $N] = $O; "
             "__builtin_memcpy($R, copy, sizeof copy / 2);"},
            {"__builtin_memset($R, 0, $N / 2 * sizeof($T));"},
        }};
        const Form& form = random_.pick(forms);
        if (form.scalars_only && !array.element.scalar) return;
        ++helper_count_;
        helpers_ += expand(form.helper, array) + "\n";
        body_ += "{ " + expand(form.statement, array) + " }\nx = x * 1664525 + 1013904223;\n";
    }

    std::string name_;
    Random random_;
    std::vector<Array> arrays_;
    std::string helpers_;
    std::string body_;
    unsigned helper_count_ = 0;
};

}  // namespace

std::string generator_prelude() {
    return R"(
#define NOINLINE __attribute__((noinline))
typedef struct { uint first; float second; } Pair;
typedef struct { uint low[2]; ulong high; } Wide;
typedef struct { uchar tag; uint2 pair; ushort parts[3]; } Mixed;
typedef struct __attribute__((packed)) { uchar tag; uint value; } Packed;
#define GET_uchar(e) (uint)(e)
#define SET_uchar(e, v) (e) = (uchar)(v)
#define GET_ushort(e) (uint)(e)
#define SET_ushort(e, v) (e) = (ushort)(v)
#define GET_uint(e) (e)
#define SET_uint(e, v) (e) = (v)
#define GET_ulong(e) (uint)((e) ^ (e) >> 32)
#define SET_ulong(e, v) (e) = (v) * 0x123456789UL
#define GET_float(e) (uint)(e)
#define SET_float(e, v) (e) = (float)((v) & 0xffff)
#define GET_uchar4(e) as_uint(e)
#define SET_uchar4(e, v) (e) = as_uchar4((uint)(v))
#define GET_uint3(e) ((e).x + 3 * (e).y + 5 * (e).z)
#define SET_uint3(e, v) (e) = (uint3)(v, (v) >> 1, (v) >> 2)
#define GET_float4(e) ((uint)(e).x + 3 * (uint)(e).y + 5 * (uint)(e).z + 7 * (uint)(e).w)
#define SET_float4(e, v) (e) = (float4)((v) & 255, (v) >> 8 & 255, (v) >> 16 & 255, (v) >> 24)
#define GET_ulong2(e) (GET_ulong((e).x) + 3 * GET_ulong((e).y))
#define SET_ulong2(e, v) (e) = (ulong2)((v) * 0x123456789UL, (v) * 0x987654321UL)
#define GET_Pair(e) ((e).first + GET_float((e).second))
#define SET_Pair(e, v) (e).first = (v), SET_float((e).second, v)
#define GET_Wide(e) ((e).low[0] + 3 * (e).low[1] + GET_ulong((e).high))
#define SET_Wide(e, v) (e).low[0] = (v), (e).low[1] = (v) >> 1, SET_ulong((e).high, v)
#define GET_Mixed(e) ((e).tag + (e).pair.y + (e).parts[(e).tag % 3])
#define SET_Mixed(e, v) (e).tag = (v), (e).pair = (uint2)(v, ~(v)), (e).parts[0] = (v), (e).parts[1] = (v) >> 3, (e).parts[2] = (v) >> 9
#define GET_Packed(e) ((e).tag + (e).value)
#define SET_Packed(e, v) (e).tag = (v) >> 3, (e).value = (v)
)";
}

std::string generate_kernel(const std::string& name, std::uint64_t seed) {
    return Generator(name, seed).run();
}

}  // namespace zeshim::test
