#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.hpp"
#include "formats/module_source.hpp"
#include "formats/spirv/module.hpp"

namespace zeshim {

// The SPIR-V behind a module, indexed: its inputs, or what a native binary carries. A Program
// points into the source that it was read from.
struct Program {
    struct Part {
        ByteView code;
        std::string flags;
        std::vector<SpecConstant> constants;
        spirv::Module module;
    };

    struct Entry {
        const Part* part;
        const spirv::Kernel* kernel;
    };

    // Returns nothing for OpenCL C, and for a native binary without SPIR-V. Throws FormatError.
    static std::optional<Program> read(const ModuleSource& source);

    std::optional<Entry> find_kernel(std::string_view name) const;
    std::vector<std::string> kernel_names() const;
    spirv::Traits traits() const;
    std::vector<const spirv::Module*> modules() const;
    std::string all_flags() const;

    std::vector<Part> parts;
    std::string flags;
    bool descriptor = false;
    bool from_native = false;
    bool code_resized = false;  // the native binary's code was resized after it was compiled
    bool constants_known = true;
};

Hash code_hash(const ModuleSource& source);
// Hashes everything in the source that changes a build. The second form takes the `code_hash`, so
// that the code is not hashed again.
Hash source_hash(const ModuleSource& source);
Hash source_hash(const ModuleSource& source, Hash code);

}  // namespace zeshim
