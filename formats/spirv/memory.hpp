#pragma once

#include "formats/spirv/index.hpp"

// Where pointers point, and how instructions use them.
namespace zeshim::spirv {

bool is_access_chain(Word opcode);
bool copies_memory(const Instruction& instruction);

// Returns the pointer to which this instruction applies an offset or a cast, or 0.
Id base_pointer(const Instruction& instruction);

// Whether an instruction hands its pointers on, and leaves the memory behind them alone.
bool only_passes_pointers(const Instruction& instruction);

Id without_casts(const Index& index, Id pointer);

// Returns the variable that a pointer points into, if offsets and casts alone lead there.
Instruction variable_behind(const Index& index, Id pointer);

// Returns a pointer's storage class, which is Generic only if offsets and casts lead to no other
// class. Returns nothing for a value that is not a pointer.
std::optional<Word> storage_of(const Index& index, Id value);

// Returns the position of an atomic instruction's pointer, or 0 for any other instruction. The
// scope comes right after the pointer.
Word atomic_pointer_position(const Instruction& instruction);

bool is_volatile_access(const Instruction& instruction);

}  // namespace zeshim::spirv
