#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/bytes.hpp"

// A zebin's program-scope data, and the places where it refers to another module's. The functions
// throw FormatError.
namespace zeshim::native {

struct Data {
    struct Symbol {
        std::uint64_t bytes = 0;
        bool is_writable = false;
    };

    bool has_writable = false;
    std::map<std::string, Symbol> symbols;  // the variables whose address the driver will tell
};

// Returns nothing for any format but zebin.
std::optional<Data> read_data(ByteView binary);

// Returns the binary with the addresses of the imported `symbols` written into it. Calls
// `address_of` once for each of them that the binary refers to.
Bytes bind_imports(ByteView binary, const std::set<std::string>& symbols,
                   const std::function<std::uint64_t(const std::string&)>& address_of);

}  // namespace zeshim::native
