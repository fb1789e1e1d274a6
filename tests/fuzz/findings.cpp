#include "analysis/comparison.hpp"
#include "analysis/saved_findings.hpp"
#include "tests/fuzz/target.hpp"

namespace zeshim::fuzz {

void exercise(ByteView input) {
    starts_saved_findings(as_text(input));
    Job job;
    add_saved_findings(as_text(input), job);
    std::erase_if(job.kernels, [](const KernelRow& row) { return row.short_name.empty(); });
    Job baseline;
    try {
        add_saved_findings(baseline_of(job), baseline);
    } catch (const FormatError&) {
        require(false, "a baseline that was written can be read");
    }
    require(baseline.kernels.size() == worst_of_each_kernel(job).size(), "it has every kernel");
    compare(baseline, job);
}

}  // namespace zeshim::fuzz
