#pragma once

#include "formats/spirv/index.hpp"

// Where pointers point, and how instructions use them.
namespace zeshim::spirv {

bool is_access_chain(Word opcode);
bool copies_memory(const Instruction& instruction);

// The pointer to which this instruction applies an offset or a cast, or 0.
Id base_pointer(const Instruction& instruction);

// Whether an instruction hands its pointers on, and leaves the memory behind them alone.
bool only_passes_pointers(const Instruction& instruction);

Id without_casts(const Index& index, Id pointer);

// The variable that a pointer points into. None, unless offsets and casts alone lead there.
Instruction variable_behind(const Index& index, Id pointer);

// A pointer's storage class, which is Generic only if offsets and casts lead to no other. Empty for
// a value that is no pointer.
std::optional<Word> storage_of(const Index& index, Id value);

// Where an atomic instruction has its pointer, which its scope follows; 0 for any other.
Word atomic_pointer_position(const Instruction& instruction);

bool is_volatile_access(const Instruction& instruction);

}  // namespace zeshim::spirv
