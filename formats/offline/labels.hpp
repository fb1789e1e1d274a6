// Debug information in which a line number is a label: it names the function that an instruction is
// in, and the private array that it accesses. The compiler carries lines through inlining to the
// machine code, and they do not change that code.
#pragma once

#include "formats/spirv/module.hpp"

namespace zeshim::offline {

struct Labels {
    struct Array {
        std::string name;  // several names, if one pointer may reach several arrays
        std::uint32_t bytes = 0;
    };

    std::vector<std::string> functions;  // the functions that do work: no imports or wrappers
    std::vector<Array> arrays;
    Bytes code;  // the module with the labels, in place of any debug information that it had

    // These return null if the line names no function, or no array.
    const std::string* function_at(std::uint32_t line) const;
    const Array* array_at(std::uint32_t line) const;
};

// Throws FormatError.
Labels add_labels(const spirv::Module& module);

}  // namespace zeshim::offline
