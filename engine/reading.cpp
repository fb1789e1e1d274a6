#include "engine/reading.hpp"

#include "formats/machine/liveness.hpp"

namespace zeshim::engine {
namespace {

Reading read_kernel(const machine::Decoder& decoder, const KernelCode& kernel, Depth depth) {
    try {
        const machine::Disassembly code(decoder, kernel.code);
        machine::Listing listing;
        std::vector<machine::FlowNode> flow;
        if (depth != Depth::accesses || kernel.use.needs_operands())
            flow = machine::read_flow(code, listing);
        machine::Accesses accesses = machine::find_accesses(code, flow, kernel.use);
        machine::CodeFigures figures = machine::count_accesses(code, accesses);
        if (depth == Depth::accesses) return {figures};
        listing.live = machine::live_registers(flow, code.register_bytes());
        figures.peak_live = listing.peak_live();
        if (depth == Depth::pressure) return {figures};
        listing.accesses = std::move(accesses.all);
        listing.jumps = machine::backward_jumps_and_calls(code);
        if (depth == Depth::profile) listing.text.clear();
        return {.figures = figures, .listing = std::move(listing)};
    } catch (const FormatError& error) {
        return {.failure = error.what()};
    }
}

}  // namespace

// A driver that rounds counts private arrays in scratch space among the spill.
machine::MemoryUse memory_use_of(const native::Kernel& record) {
    return {.has_private_memory = record.figures.private_bytes > 0U || record.spill_rounded,
            .has_call_stack = record.has_call_stack};
}

ReadingResult run_job(const ReadingJob& job) {
    try {
        const machine::Decoder decoder(job.decoder);
        ReadingResult result;
        for (const KernelCode& kernel : job.kernels)
            result.kernels.push_back(read_kernel(decoder, kernel, job.depth));
        return result;
    } catch (const FormatError& error) {
        return ReadingResult::failed(job, {ReasonCode::unreadable, error.what()});
    }
}

}  // namespace zeshim::engine
