#include "analysis/source_changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/triton.hpp"
#include "base/text.hpp"
#include "policies/cure.hpp"
#include "policies/device.hpp"

namespace zeshim {
namespace {

// Each text takes the registers, the SIMD width and the threads of an EU, in that order.
struct Language {
    std::string_view name;
    std::string_view name_prefix;  // of its kernels
    std::string_view registers;
    std::string_view width;
    std::string_view local_memory;
};

constexpr std::array languages{
    Language{
        "SYCL", "_ZTS", "give it the kernel property sycl::ext::intel::experimental::grf_size<{0}>",
        "mark it [[sycl::reqd_sub_group_size({1})]]", "keep its arrays in a sycl::local_accessor"},
    Language{"OpenMP", "__omp_offloading_",
             "link with -Xopenmp-target-backend -ze-opt-large-register-file",
             "compile with -mllvm -vpo-paropt-fixed-simd-width={1}",
             "allocate its arrays with omp_pteam_mem_alloc"},
    Language{"OpenCL C", "", "mark it __attribute__((annotate(\"num-thread-per-eu {2}\")))",
             "mark it __attribute__((intel_reqd_sub_group_size({1})))",
             "declare its arrays local"}};

std::string changes_in(const Language& language, const log::Kernel& record, bool is_rescued) {
    const Figures& after = record.after;
    const std::uint32_t registers = after.registers.value_or(large_registers);
    const std::uint32_t simd = after.simd.value_or(0);
    const std::uint32_t threads = after.threads_per_eu.value_or(4);
    std::vector<std::string> steps;
    const auto add = [&](std::string_view text) {
        steps.push_back(fmt::format(fmt::runtime(text), registers, simd, threads));
    };
    if (is_rescued || after.registers > record.before.registers) add(language.registers);
    if (after.simd < record.before.simd) add(language.width);
    if (!is_rescued && after.local_bytes > record.before.local_bytes) add(language.local_memory);
    return steps.empty() ? "" : fmt::format("{}: {}.", language.name, joined(steps, "; "));
}

std::string triton_change(const KernelRow& row) {
    const bool has_grown =
        row.is_rescued() || row.record.after.registers > row.record.before.registers;
    const auto change = has_grown ? triton::register_change(row) : std::nullopt;
    return change ? fmt::format("Triton: {}.", *change) : "";
}

std::string compiler_variables(const Recipe& recipe) {
    std::vector<std::string> variables;
    for (const Step& step : recipe.steps) {
        if (!step.cure->variable.empty()) variables.emplace_back(step.cure->variable);
    }
    if (variables.empty()) return {};
    return fmt::format(
        "This build also needs {} while it is compiled, which acts on every kernel; no source can "
        "ask for that.",
        joined(variables, " and "));
}

}  // namespace

std::vector<std::string> source_changes(const KernelRow& row) {
    if (!row.is_rebuilt()) return {};
    const log::Kernel& record = row.record;
    const auto* const told = std::ranges::find_if(
        languages, [&](const Language& each) { return record.name.starts_with(each.name_prefix); });
    std::vector<std::string> changes{
        record.from_triton ? triton_change(row) : changes_in(*told, record, row.is_rescued())};
    const Recipe recipe = row.recipe();
    for (const Step& step : recipe.steps) changes.emplace_back(step.cure->without_zeshim);
    changes.push_back(compiler_variables(recipe));
    // A kernel that still spills has this in its advice.
    if (record.from_triton && !row.still_spills()) changes.push_back(triton::smaller_share(row));
    std::erase(changes, "");
    return changes;
}

}  // namespace zeshim
