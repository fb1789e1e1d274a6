#include "engine/code_figures.hpp"

#include "base/clock.hpp"
#include "engine/build_cache.hpp"
#include "policies/choice/proposals.hpp"

namespace zeshim::engine {
namespace {

void note_unread(const Module& module, std::string_view kernel, const std::string& cause) {
    if (module.toolchain().reading_has_failed.exchange(true)) return;
    module.note({.level = "info",
                 .reason = "code_unread",
                 .detail = "bytes spilled decide, since machine code cannot be read: " + cause,
                 .name = std::string(kernel)});
}

}  // namespace

void read_code(Module& module, std::span<const KernelInBinary> kernels, double deadline_ms) {
    Toolchain& toolchain = module.toolchain();
    if (!toolchain.can_read_code()) return;
    ReadingJob job{toolchain.decoder};
    std::vector<const KernelInBinary*> asked;
    for (const KernelInBinary& kernel : kernels) {
        if (auto code = native::machine_code(kernel.binary, kernel.kernel->name)) {
            job.depths.push_back(kernel.kernel->settings.pressure.enabled ? Depth::pressure
                                                                          : Depth::spills);
            job.kernels.push_back(std::move(*code));
            asked.push_back(&kernel);
        } else {
            note_unread(module, kernel.kernel->name, "it was not found in the native binary");
        }
    }
    if (asked.empty()) return;
    try {
        const ReadingResult result = toolchain.worker->read(job, deadline_ms);
        for (std::size_t i = 0; i < asked.size(); ++i) {
            const Reading& reading = result.kernels.at(i);
            if (reading.figures) {
                reading.figures->add_to(*asked[i]->figures);
            } else {
                note_unread(module, asked[i]->kernel->name, reading.failure);
            }
        }
    } catch (const NoWorker& error) {
        toolchain.give_up_on_worker(module.host, error.what());
    }
}

bool awaits_reading(const Decision& decision) {
    const KernelCase& kernel = decision.kernel;
    const bool is_of_interest =
        kernel.spill() > 0 || needs_attention(kernel) || kernel.settings.pressure.enabled;
    return is_of_interest && !kernel.before.instructions && kernel.trials.empty();
}

void read_originals(Module& module, std::span<Decision* const> decisions) {
    std::vector<KernelInBinary> kernels;
    std::uint32_t seconds = 0;
    for (Decision* decision : decisions) {
        if (!decision->original) continue;
        KernelCase& kernel = decision->kernel;
        kernels.push_back({decision->original->code, &kernel, &kernel.before});
        seconds = std::max(seconds, kernel.settings.rebuild.timeout_seconds);
    }
    if (kernels.empty()) return;
    read_code(module, kernels, milliseconds() + seconds * 1e3);
    BuildCache cache(module);
    for (Decision* decision : decisions) {
        if (decision->original && decision->kernel.before.instructions) {
            cache.store_original_figures(decision->kernel);
        }
        decision->original.reset();
    }
}

}  // namespace zeshim::engine
