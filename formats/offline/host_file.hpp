#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

namespace zeshim::offline {

bool is_host_elf(ByteView file);

// An x86-64 executable, shared library or object, with the pointers in its data filled in as the
// linker would. All of it throws FormatError.
class HostFile {
public:
    struct Section {
        std::string_view name;
        std::uint64_t address = 0;
        ByteView bytes;
        bool is_data = false;
    };

    explicit HostFile(Bytes file);
    HostFile(const HostFile&) = delete;
    HostFile& operator=(const HostFile&) = delete;

    // Those that have content.
    const std::vector<Section>& sections() const { return sections_; }

    // Empty unless one section holds all of it.
    ByteView between(std::uint64_t begin, std::uint64_t end) const;
    // Empty for an address outside the file. Cut at 64 KiB.
    std::string_view text_at(std::uint64_t address) const;

private:
    ByteView from(std::uint64_t address) const;
    void relocate();

    Bytes file_;
    std::vector<Section> sections_;  // by address
};

}  // namespace zeshim::offline
