// The one compiled copy of what fmt::format calls. Distributions ship fmt only as a shared library,
// and its header-only mode costs seconds in every file.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace zeshim {
namespace {

[[gnu::used]] std::string (*const emitted)(fmt::string_view, fmt::format_args) = &fmt::vformat;

}  // namespace
}  // namespace zeshim
