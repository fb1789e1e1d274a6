#pragma once

#include "formats/spirv/slm/placement.hpp"

namespace zeshim::spirv::slm {

// Returns the module with the plan carried out.
Bytes rewrite(const Index& index, const Plan& plan);

}  // namespace zeshim::spirv::slm
