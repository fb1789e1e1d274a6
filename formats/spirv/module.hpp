#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "formats/language.hpp"
#include "formats/signature.hpp"

namespace zeshim::spirv {

// A type that is nested deeper than this has no known size.
inline constexpr std::uint32_t max_type_nesting = 256;

bool is_spirv(ByteView code);

struct Kernel {
    std::string name;
    std::uint32_t function_id = 0;
    std::optional<std::array<std::uint32_t, 3>> required_group;
    std::optional<std::uint32_t> required_simd;
    std::optional<std::string> register_pin;  // how the module pins its register size
};

struct Traits {
    bool uses_function_pointers = false;
    bool vector_backend = false;  // ESIMD and the like
    // The module's kernels are ordinary ones that call functions of the vector back end.
    bool invokes_simd = false;
    Language language = Language::unknown;
};

// An index over SPIR-V that someone else owns. It steps over instructions that it does not know.
// Construction is one linear pass, and throws FormatError.
class Module {
public:
    explicit Module(ByteView code);
    Module(Module&&) noexcept;
    Module& operator=(Module&&) noexcept;
    ~Module();

    std::span<const Kernel> kernels() const;
    const Kernel* find_kernel(std::string_view name) const;
    const Traits& traits() const;

    // An argument that cannot be sized has the kind `unknown`.
    Signature signature(const Kernel& kernel) const;

    // Returns the bytes that zeModuleCreate reads for this constant, if the module has it.
    std::optional<std::uint32_t> spec_constant_size(std::uint32_t spec_id) const;
    bool has_spec_constants() const;

    // Returns why the kernel's SIMD width must stay, if anything in its call graph requires or
    // observes the width.
    std::optional<std::string> simd_dependence(const Kernel& kernel) const;
    // Returns why a kernel with no `simd_dependence` may yet rely on work-items running in step.
    std::optional<std::string> lockstep_sign(const Kernel& kernel) const;
    // A group operation is a barrier, a reduction or the like, by which work-items combine results.
    bool reaches_group_operation(const Kernel& kernel) const;
    // A splice mark is inline assembly that holds the place of machine code to be put in later.
    bool reaches_splice_mark(const Kernel& kernel) const;

    // Returns "file:line" of the kernel's outermost lambda that lies in a source file, and not in a
    // header. The module must have debug information.
    std::optional<std::string> lambda_place(const Kernel& kernel) const;

    struct Index;
    const Index& index() const { return *index_; }

private:
    std::unique_ptr<const Index> index_;
};

}  // namespace zeshim::spirv
