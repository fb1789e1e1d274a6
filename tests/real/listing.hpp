// The compiler's own listing of a kernel, as an oracle for what zeshim reads in machine code.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

namespace zeshim::test {

struct Listed {
    std::uint64_t instructions = 0;
    std::uint64_t stores = 0;
    std::uint64_t loads = 0;
    std::uint64_t in_loops = 0;  // stores and loads that are in a loop of their own function

    bool operator==(const Listed&) const = default;
};

std::ostream& operator<<(std::ostream& out, const Listed& listed);

enum class ListedAccess : std::uint8_t { none, store, load };

// `classify` says whether a line is a store, a load or neither.
Listed read_listing(const std::vector<std::string>& listing,
                    ListedAccess (*classify)(const std::string&));

// Returns the kernel's listings. A kernel that the compiler tried twice has two, and either may be
// the code that it kept.
std::vector<std::vector<std::string>> compiler_listings(const std::string& folder,
                                                        const std::string& kernel);

}  // namespace zeshim::test
