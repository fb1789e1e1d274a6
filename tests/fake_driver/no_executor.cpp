#include "tests/fake_driver/executor.hpp"

namespace zeshim::fake {

Executor* executor() { return nullptr; }

}  // namespace zeshim::fake
