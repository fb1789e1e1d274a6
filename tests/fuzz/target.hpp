#pragma once

#include <cstdio>
#include <cstdlib>

#include "base/bytes.hpp"

namespace zeshim::fuzz {

// Each target defines this function. FormatError is a proper answer; any other exception is a
// finding.
void exercise(ByteView input);

inline void require(bool holds, const char* promise) {
    if (holds) return;
    std::fprintf(stderr, "broken promise: %s\n", promise);
    std::abort();
}

// Runs a step and ignores its FormatError, so that one step's refusal does not hide the next step.
void allowing_refusal(const auto& step) {
    try {
        step();
    } catch (const FormatError&) {
        return;
    }
}

}  // namespace zeshim::fuzz
