#include "analysis/source_changes.hpp"

#include <fmt/format.h>

#include "analysis/triton.hpp"
#include "base/text.hpp"
#include "base/type_name.hpp"
#include "policies/cure.hpp"

namespace zeshim {
namespace {

// How a language asks for a cure. Each text takes the registers, the SIMD width and the threads of
// an EU, in that order. Where a text is empty, a variable of the compiler must do it.
struct Dialect {
    std::string_view name;
    std::string_view registers;  // 128 or 256
    std::string_view width;
    std::string_view local_memory;
};

constexpr Dialect sycl_dialect{
    "SYCL", "give it the kernel property `sycl::ext::intel::experimental::grf_size<{0}>`",
    "mark it `[[sycl::reqd_sub_group_size({1})]]`",
    "keep its private arrays in a `sycl::local_accessor`, with a slice for each work-item"};
constexpr Dialect opencl_dialect{
    "OpenCL C", R"(mark it `__attribute__((annotate("num-thread-per-eu {2}")))`)",
    "mark it `__attribute__((intel_reqd_sub_group_size({1})))`",
    "declare its private arrays `local`, with a slice for each work-item"};

// Whoever launches through a framework has no place to put a property or an attribute. OpenMP has
// none for one region, and its runtime drops the options that a program is linked with.
Dialect dialect_of(const KernelRow& row) {
    switch (row.language()) {
        case Language::sycl:
            return is_launched_by_framework(row.record.name, row.name) ? Dialect{} : sycl_dialect;
        case Language::opencl_c:
            return opencl_dialect;

        case Language::triton:
            return {"Triton"};
        default:
            return {};
    }
}

// Each step of the recipe needs its change, also one that only holds a figure where it was: left to
// itself, the compiler chooses anew.
class Changes {
public:
    explicit Changes(const KernelRow& row)
        : row_(row), after_(row.record.after), dialect_(dialect_of(row)) {}

    // Returns false if nothing can stand for the step.
    bool add(const Step& step) {
        const Cure& cure = *step.cure;
        if (cure.sets == Sets::registers) {
            add_registers(step.amount);
        } else if (cure.sets == Sets::width) {
            resize(dialect_.width, "IGC_ForceOCLSIMDWidth", step.amount);
        } else if (!cure.variable.empty()) {
            variables_.emplace_back(cure.variable);
        } else if (!cure.without_zeshim.empty()) {
            others_.emplace_back(cure.without_zeshim);
        } else {
            return add_text(dialect_.local_memory);
        }
        return true;
    }

    bool resizes_every_kernel() const { return resizes_every_kernel_; }

    std::vector<std::string> sentences() && {
        std::vector<std::string> all = std::move(others_);
        if (!in_source_.empty())
            all.push_back(fmt::format("{}: {}.", dialect_.name, joined(in_source_, ", and ")));
        // The driver's own cache does not know these variables, and would serve the old build.
        if (!variables_.empty()) {
            all.push_back(
                fmt::format("{} `{} NEO_CACHE_PERSISTENT=0` wherever it is compiled, which acts on "
                            "every kernel.",
                            all.empty() ? "Set" : "Also set", joined(variables_, " ")));
        }
        if (after_.max_group_items < row_.record.before.max_group_items &&
            (resizes_every_kernel_ || !row_.group_items())) {
            all.push_back(fmt::format("A launch of {} with groups of more than {} may then fail.",
                                      resizes_every_kernel_ ? "any kernel" : "it",
                                      figure_text(after_.max_group_items)));
        }
        return all;
    }

private:
    bool add_text(std::string_view text) {
        if (text.empty()) return false;
        const std::uint32_t registers = row_.recipe().registers();
        in_source_.push_back(fmt::format(fmt::runtime(text), registers, after_.simd.value_or(0),
                                         registers == large_registers ? 4 : 8));
        return true;
    }

    void add_registers(std::uint32_t registers) {
        const bool is_large = registers == large_registers;
        if (row_.language() == Language::triton && is_large) {
            if (auto change = triton::register_change(row_))
                return in_source_.push_back(std::move(*change));
        }
        const bool has_text = is_large || registers == default_registers;
        resize(has_text ? dialect_.registers : "", "IGC_TotalGRFNum", registers);
    }

    void resize(std::string_view text, std::string_view variable, std::uint32_t amount) {
        if (!add_text(text)) variables_.push_back(fmt::format("{}={}", variable, amount));
        resizes_every_kernel_ |= text.empty();
    }

    const KernelRow& row_;
    const Figures& after_;
    const Dialect dialect_;
    std::vector<std::string> in_source_;
    std::vector<std::string> variables_;
    std::vector<std::string> others_;
    bool resizes_every_kernel_ = false;
};

}  // namespace

std::vector<std::string> source_changes(const KernelRow& row, const Job& job) {
    if (!row.is_rebuilt() || row.record.builds_by_size) return {};
    // Without zeshim there is no original for such launches to go back to.
    const std::optional<std::uint32_t> limit = row.record.after.max_group_items;
    if (row.launches.fallback_launches > 0 || (limit && row.group_items() > limit)) return {};
    Changes changes(row);
    for (const Step& step : row.recipe().steps) {
        if (!changes.add(step)) return {};
    }
    if (changes.resizes_every_kernel() && limit && job.largest_fixed_group > limit) {
        return {
            fmt::format("Keep zeshim for it. The compiler would change every kernel, and the "
                        "program's launches with groups of {} would fail.",
                        with_commas(job.largest_fixed_group))};
    }
    std::vector<std::string> sentences = std::move(changes).sentences();
    // A kernel that still spills has this in its advice.
    if (row.language() == Language::triton && !row.still_spills())
        sentences.push_back(triton::smaller_share(row));
    return sentences;
}

}  // namespace zeshim
