#pragma once

#include <functional>

#include "formats/program.hpp"
#include "policies/choice/case.hpp"

// One more try, with 256 registers, for a module that failed to build.
namespace zeshim {

// Whether the compiler's log blames what more registers can cure. After any other error a second
// build would only repeat its messages, or its crash.
bool blames_register_pressure(std::string_view build_log);

// Whether every kernel of the program may go large, by its own settings and the compiler's
// variables.
bool may_retry_large(const Program& program, const DeviceInfo& device,
                     std::span<const std::string> variables,
                     const std::function<Settings(const std::string& kernel)>& settings_of);

}  // namespace zeshim
