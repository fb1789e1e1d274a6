#pragma once

#include <cstdint>
#include <cstdlib>
#include <initializer_list>

namespace zeshim::test {

// A seed gives the same numbers on every machine, which <random>'s distributions do not promise.
class Random {
public:
    explicit Random(std::uint64_t seed) {
        state_[1] = static_cast<unsigned short>(seed);
        for (int i = 0; i < 4; ++i) below(2);
    }

    std::uint32_t below(std::uint32_t limit) { return (nrand48(state_) >> 8) % limit; }
    bool one_in(std::uint32_t cases) { return below(cases) == 0; }

    template <typename T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[below(choices.size())];
    }

private:
    unsigned short state_[3]{};
};

}  // namespace zeshim::test
