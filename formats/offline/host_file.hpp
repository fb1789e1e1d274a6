#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

namespace zeshim::offline {

bool is_host_elf(ByteView file);

// An x86-64 executable, shared library or object, with the pointers in its data filled in as the
// linker would. Failures throw FormatError.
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

    // Returns only the sections that have content.
    const std::vector<Section>& sections() const { return sections_; }

    // Returns the bytes between two addresses, or none unless one section holds them all.
    ByteView between(std::uint64_t begin, std::uint64_t end) const;
    // Returns the string at this address, cut at 64 KiB. It is empty outside the file.
    std::string_view text_at(std::uint64_t address) const;

private:
    ByteView from(std::uint64_t address) const;
    void relocate();

    Bytes file_;
    std::vector<Section> sections_;  // by address
};

}  // namespace zeshim::offline
