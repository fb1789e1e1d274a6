#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <variant>

#include "base/lock.hpp"
#include "engine/job.hpp"
#include "formats/native/binary.hpp"

namespace zeshim::engine {

// Runs each job once, however many callers ask for it, and holds the binaries until destroyed.
class SharedBuilds {
public:
    using Result = std::variant<std::shared_ptr<const native::Binary>, Failure>;

    // Calls `run` unless an equal job has given a binary.
    Result build(const Job& job, const std::function<JobResult()>& run);

private:
    struct Slot {
        InterruptibleLock building;
        std::shared_ptr<const native::Binary> binary;
    };

    Slot& slot_of(const Job& job);

    Lock lock_;
    std::unordered_map<std::string, Slot> slots_;
};

}  // namespace zeshim::engine
