#include "engine/shared_builds.hpp"

#include <mutex>

#include "formats/program.hpp"

namespace zeshim::engine {

SharedBuilds::Slot& SharedBuilds::slot_of(const Job& job) {
    Hash key = source_hash(job.source).add(job.site == Site::no_gpu).add(job.is_bindless);
    for (const std::string& variable : job.environment) key.add(variable);
    const std::lock_guard guard(lock_);
    return slots_[key.hex()];
}

SharedBuilds::Result SharedBuilds::build(const Job& job, const std::function<JobResult()>& run) {
    Slot& slot = slot_of(job);
    const std::lock_guard guard(slot.building);
    if (slot.binary) return slot.binary;
    JobResult result = run();
    if (result.failure) return std::move(*result.failure);
    return slot.binary = std::make_shared<const native::Binary>(std::move(result.binary));
}

}  // namespace zeshim::engine
