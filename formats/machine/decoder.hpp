#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/native/machine_code.hpp"

// Instructions, through the kernel-view API of the compiler's libiga. It may crash on damaged code,
// so it is never loaded into an application. All of it throws FormatError.
namespace zeshim::machine {

class Decoder {
public:
    explicit Decoder(const std::string& library);
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    ~Decoder();

private:
    friend class Disassembly;
    struct Functions;
    std::unique_ptr<Functions> functions_;
};

// One kernel, decoded. An instruction is known by its offset in bytes.
class Disassembly {
public:
    Disassembly(const Decoder& decoder, const native::MachineCode& code);

    // Ascending, without the padding.
    const std::vector<std::uint32_t>& offsets() const { return offsets_; }

    std::uint32_t register_bytes() const { return register_bytes_; }

    // Where it may jump or call to.
    std::vector<std::uint32_t> targets(std::uint32_t offset) const;
    // Of a send whose descriptor is a constant, and of a sendg.
    std::optional<std::uint32_t> send_descriptor(std::uint32_t offset) const;
    std::optional<std::uint64_t> sendg_descriptor(std::uint32_t offset) const;
    // Ten times as slow as the rest. The numbers of opcodes, types and registers differ between
    // versions of the library, and the text does not.
    std::string text(std::uint32_t offset) const;

private:
    const Decoder::Functions& functions_;
    std::unique_ptr<void, void (*)(void*)> view_;
    std::vector<std::uint32_t> offsets_;
    std::uint32_t register_bytes_;
};

}  // namespace zeshim::machine
