// Advice offers a rule only if its build has been made, so a command searches further than a run.
#pragma once

#include <functional>

#include "engine/decision.hpp"

namespace zeshim::engine {

// Searches again with the keys that `found` left untried, and keeps the fewest keys that give the
// best build. `walk` runs a search to its end. Returns nothing if no key is untried.
std::optional<Exploration> explore(const Decision& found,
                                   const std::function<Decision(Decision)>& walk);

}  // namespace zeshim::engine
