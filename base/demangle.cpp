#include "base/demangle.hpp"

// Without this, libiberty's header declares basename in another way than glibc does.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <algorithm>

#include "base/large_stack.hpp"

namespace zeshim {
namespace {

// The demangler keeps everything on the stack, and any thread has room for a name of this size.
constexpr std::size_t short_mangled_bytes = 1024;

// The demangler takes up to 64 bytes of stack for each pair of a template and a reference.
bool fits_large_stack(std::string_view name) {
    const auto count = [&](char letter) { return std::ranges::count(name, letter); };
    return name.size() <= max_mangled_bytes && count('I') * (count('R') + count('O')) <= 250'000;
}

struct TooLong {};

// It may throw, since the demangler that calls it holds nothing but its stack.
void append_piece(const char* piece, std::size_t size, void* target) {
    std::string& text = *static_cast<std::string*>(target);
    if (text.size() + size > max_demangled_bytes) throw TooLong{};
    text.append(piece, size);
}

std::string demangle_here(const std::string& mangled) try {
    constexpr int options = DMGL_PARAMS | DMGL_TYPES | DMGL_NO_RECURSE_LIMIT;
    std::string readable;
    if (cplus_demangle_v3_callback(mangled.c_str(), options, append_piece, &readable) == 0)
        return mangled;
    constexpr std::string_view type_name_prefix = "typeinfo name for ";
    return readable.erase(0, readable.starts_with(type_name_prefix) ? type_name_prefix.size() : 0);
} catch (const TooLong&) {
    return mangled;
}

}  // namespace

std::string demangle(std::string_view name) {
    std::string text(name);
    // Without the prefix the demangler reads a type: a kernel called "f" would become "float".
    if (!name.starts_with("_Z") || name.find('\0') != name.npos) return text;
    if (name.size() <= short_mangled_bytes) return demangle_here(text);
    if (fits_large_stack(name)) run_on_large_stack([&] { text = demangle_here(text); });
    return text;
}

}  // namespace zeshim
