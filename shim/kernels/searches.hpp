#pragma once

#include "engine/scheduler.hpp"

namespace zeshim {

// This process's. A forked child gets one of its own.
engine::Scheduler& scheduler();

// At exit, so that every kernel that was created has its record.
void finish_searches(engine::AtExit searches) noexcept;

}  // namespace zeshim
