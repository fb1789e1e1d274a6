// Advice offers only a rule whose build has been made, so a tool searches on where a run stops.
#pragma once

#include <functional>

#include "engine/decision.hpp"

namespace zeshim::engine {

// Searches again with the keys that `found` has left untried, and keeps the fewest that give the
// best build. `walk` takes a decision to its end. The result is empty if no key is untried.
std::optional<Exploration> explore(const Decision& found,
                                   const std::function<Decision(Decision)>& walk);

}  // namespace zeshim::engine
