#include <algorithm>

#include "formats/spirv/edit.hpp"
#include "formats/spirv/private_to_slm.hpp"
#include "formats/spirv/variables.hpp"
#include "formats/spirv/waiting.hpp"
#include "tests/fuzz/target.hpp"

namespace zeshim::fuzz {
namespace {

// The shim's own sequence: cut the kernel out, then narrow it or move its arrays.
void rewrite(const spirv::Module& whole, const std::string& name) {
    const Bytes code = spirv::extract_kernel(whole, name);
    const spirv::Module cut(code);
    const spirv::Kernel* const kernel = cut.find_kernel(name);
    require(kernel != nullptr, "a cut module holds its kernel");
    allowing_refusal([&] { spirv::Module(spirv::require_simd(cut, name, 16)).kernels(); });

    const spirv::SlmLimits limits{.group_items = 64, .budget_bytes = 65536};
    const spirv::SlmRewrite moved = spirv::move_private_arrays(cut, *kernel, limits);
    require(moved.local_bytes <= limits.budget_bytes, "a rewrite stays within its budget");
    if (moved.code.empty()) return;
    require(spirv::Module(moved.code).find_kernel(name) != nullptr, "a rewrite holds its kernel");
}

void borrow_state(const spirv::Module& module) {
    std::set<std::string> symbols;
    for (const spirv::Variable& variable : spirv::state_in_use(std::array{&module, &module})) {
        symbols.insert(variable.symbol);
    }
    spirv::Module(spirv::import_variables(module, symbols)).kernels();
}

}  // namespace

void exercise(ByteView input) {
    const spirv::Module module(input);
    allowing_refusal([&] { module.spec_constant_size(0); });
    allowing_refusal([&] { borrow_state(module); });
    const auto kernels = module.kernels();
    for (const spirv::Kernel& kernel : kernels.first(std::min<std::size_t>(kernels.size(), 3))) {
        allowing_refusal([&] { module.signature(kernel); });
        allowing_refusal([&] { module.simd_dependence(kernel); });
        allowing_refusal([&] { module.lockstep_sign(kernel); });
        allowing_refusal([&] { spirv::groups_may_wait(module, kernel, std::array{&module}); });
        allowing_refusal([&] { rewrite(module, kernel.name); });
    }
}

}  // namespace zeshim::fuzz
