// Debug information in which a line number is a label: it names the function that an instruction
// is in, and the private array that it accesses. The compiler carries lines through inlining to the
// machine code, and leaves that as it was.
#pragma once

#include "formats/spirv/module.hpp"

namespace zeshim::offline {

struct Labels {
    struct Array {
        std::string name;  // or names, where one pointer may reach several
        std::uint32_t bytes = 0;
    };

    std::vector<std::string> functions;  // those that do work
    std::vector<Array> arrays;
    Bytes code;  // the module with the labels, in place of any debug information that it had

    // These return null if the line names none.
    const std::string* function_at(std::uint32_t line) const;
    const Array* array_at(std::uint32_t line) const;
};

// Throws FormatError.
Labels add_labels(const spirv::Module& module);

}  // namespace zeshim::offline
