#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/bytes.hpp"

// A zebin's program-scope data, and the places where it refers to another module's. These throw
// FormatError.
namespace zeshim::native {

struct Data {
    struct Symbol {
        std::uint64_t bytes = 0;
        bool is_writable = false;
    };

    bool has_writable = false;
    std::map<std::string, Symbol> symbols;  // the variables whose address the driver will tell
};

// Empty for another format than zebin.
std::optional<Data> read_data(ByteView binary);

// The binary with the addresses of these imports written into it. `address_of` is asked once for
// each that it refers to.
Bytes bind_imports(ByteView binary, const std::set<std::string>& symbols,
                   const std::function<std::uint64_t(const std::string&)>& address_of);

}  // namespace zeshim::native
