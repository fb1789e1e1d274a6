#pragma once

#include <unistd.h>

#include <algorithm>

#include "base/clock.hpp"
#include "formats/log/records.hpp"

namespace zeshim::engine {

// What this thread has done since then.
inline log::Span span_since(std::uint64_t start_ns, std::string kind, std::string subject,
                            std::optional<std::string> build = {}) {
    return {.kind = std::move(kind),
            .subject = std::move(subject),
            .build = std::move(build),
            .start_ns = start_ns,
            .duration_ns = std::max(nanoseconds_since_epoch(), start_ns) - start_ns,
            .track = static_cast<std::uint32_t>(gettid())};
}

}  // namespace zeshim::engine
