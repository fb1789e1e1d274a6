#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/native/machine_code.hpp"

// Decodes instructions through the kernel-view API of the compiler's libiga. That library may crash
// on damaged code, so it is never loaded into an application. Failures throw FormatError.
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

    // Returns the instructions' offsets in ascending order, without the padding.
    const std::vector<std::uint32_t>& offsets() const { return offsets_; }

    std::uint32_t register_bytes() const { return register_bytes_; }

    // Returns the offsets that the instruction may jump to or call.
    std::vector<std::uint32_t> targets(std::uint32_t offset) const;
    // These return the descriptor of a send, if it is a constant, and the descriptor of a sendg.
    std::optional<std::uint32_t> send_descriptor(std::uint32_t offset) const;
    std::optional<std::uint64_t> sendg_descriptor(std::uint32_t offset) const;
    // Returns the instruction's assembly text. This is ten times as slow as the other queries, but
    // the text stays the same between versions of libiga, while the numbers of opcodes, types and
    // registers do not.
    std::string text(std::uint32_t offset) const;

private:
    const Decoder::Functions& functions_;
    std::unique_ptr<void, void (*)(void*)> view_;
    std::vector<std::uint32_t> offsets_;
    std::uint32_t register_bytes_;
};

}  // namespace zeshim::machine
