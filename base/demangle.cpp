#include "base/demangle.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace zeshim {
namespace {

struct Free {
    void operator()(char* chars) const { std::free(chars); }
};

}  // namespace

std::string demangle(std::string_view name) {
    std::string mangled(name);
    // Without the prefix the demangler reads a type: a kernel called "f" would become "float".
    if (!name.starts_with("_Z") || name.size() > max_demangled_name_input ||
        name.find('\0') != std::string_view::npos) {
        return mangled;
    }
    const std::unique_ptr<char, Free> result(
        abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr));
    if (!result) return mangled;
    constexpr std::string_view type_name_prefix = "typeinfo name for ";
    std::string_view readable = result.get();
    if (readable.starts_with(type_name_prefix)) readable.remove_prefix(type_name_prefix.size());
    return std::string(readable);
}

}  // namespace zeshim
