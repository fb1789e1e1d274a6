#pragma once

#include <map>
#include <set>
#include <tuple>

#include "formats/spirv/index.hpp"

namespace zeshim::spirv::slm {

// A loop that copies units between two pointers, each with its own step.
struct CopyLoop {
    Word unit_bytes = 0;
    Word target_storage = 0;
    Word target_step = 0;  // in units
    Word source_storage = 0;
    Word source_step = 0;
    bool is_volatile = false;

    auto key() const {
        return std::tuple(unit_bytes, target_storage, target_step, source_storage, source_step,
                          is_volatile);
    }
};

// What a rewrite adds at module scope. Types and constants that the module has are reused, since
// SPIR-V forbids declaring most types twice.
class Declarations {
public:
    explicit Declarations(const Index& index);

    Id new_id();
    Id type(Word opcode, const Words& operands);
    Id integer_type(Word bytes);
    Id size_type() { return integer_type(index_.pointer_bytes); }
    Id pointer_type(Word storage, Id pointee) {
        return type(spv::OpTypePointer, {storage, pointee});
    }
    Id size_constant(std::uint64_t value);
    Id undefined(Id of_type) { return declare(spv::OpUndef, of_type, {}); }
    Id variable(Word storage, Id of_type, Word alignment, Id initialiser = 0);
    // Returns the variable that holds a work-item's linear number in its group, and the number's
    // type.
    std::pair<Id, Id> item_number_variable();
    // Returns a function void(unit* target, unit* source, size_t units). `units` must not be 0.
    Id copy_function(const CopyLoop& loop);

    // These return the added code, one part for each section of the module.
    ByteView capabilities() const { return capabilities_.bytes(); }
    ByteView decorations() const { return decorations_.bytes(); }
    ByteView globals() const { return globals_.bytes(); }
    ByteView functions() const { return functions_.bytes(); }
    const std::set<Id>& interface() const { return interface_; }
    Id bound() const { return bound_; }

private:
    Id declare(Word opcode, Id result_type, const Words& operands);
    void require(Word capability);
    void add_to_interface(Id variable, Word storage);
    void write_copy_function(Id function, const CopyLoop& loop);

    const Index& index_;
    Id bound_;
    std::map<Words, Id> declared_;  // by opcode, result type and operands
    std::set<Word> declared_capabilities_;
    std::map<decltype(CopyLoop().key()), Id> copy_functions_;
    std::pair<Id, Id> item_number_;
    std::set<Id> interface_;
    Writer capabilities_;
    Writer decorations_;
    Writer globals_;
    Writer functions_;
};

inline Word access_mask(bool is_volatile) {
    return Word{spv::MemoryAccessAlignedMask} |
           (is_volatile ? Word{spv::MemoryAccessVolatileMask} : 0);
}

}  // namespace zeshim::spirv::slm
