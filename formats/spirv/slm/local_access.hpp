#pragma once

#include "formats/spirv/slm/access.hpp"
#include "formats/spirv/slm/declarations.hpp"
#include "formats/spirv/slm/placement.hpp"

namespace zeshim::spirv::slm {

// Writes the code that addresses, loads, stores and copies moved arrays. Every pointer into such an
// array keeps its id and becomes a Workgroup pointer to bytes; it is cast only where it is used.
class LocalAccess {
public:
    LocalAccess(const Index& index, const Plan& plan, Declarations& declarations, Writer& out);

    Id byte_pointer_type() const { return byte_pointer_; }

    // Defines the array's id as the work-item's place in a new Workgroup variable.
    void allocate(const Array& array);
    void displace(Id result, Id base, const Displacement& displacement);
    void transfer(const Transfer& transfer);
    void copy(const Instruction& instruction);
    // Rewrites an access to an array that is not interleaved. The access only needs its pointer
    // cast back to the type that it had.
    void retarget(const Instruction& instruction, Word position);

private:
    Id value(Word opcode, Id type, const Words& operands, Id result = 0);
    Id to_size(Id integer, Id type, Word conversion);
    Id advance(Id base, Id count, std::uint64_t stride, Id result = 0);
    Id cast(Id pointer, Id pointee);
    Id piece_pointer(const Transfer& transfer, Id start, Word piece, Id type);
    Id load_component(const Transfer& transfer, Id start, Word component, Id result);
    void store_component(const Transfer& transfer, Id start, Word component, Id number);
    void copy_by_units(const Copy& copy, Word source_storage, Word unit);
    void initialise(const Array& array, const Instruction& variable);
    Word storage_of(Id pointer) const;
    Word unit_of(Id pointer) const;

    const Index& index_;
    const Plan& plan_;
    Declarations& declarations_;
    Writer& out_;
    Id byte_;
    Id byte_pointer_;
};

}  // namespace zeshim::spirv::slm
