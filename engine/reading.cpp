#include "engine/reading.hpp"

namespace zeshim::engine {
namespace {

Reading read_kernel(const machine::Decoder& decoder, const native::MachineCode& code, Depth depth) {
    try {
        const machine::Disassembly decoded(decoder, code);
        machine::CodeFigures figures = machine::count_spills(decoded);
        if (depth == Depth::spills) return {figures};
        machine::Listing listing = machine::list_code(decoded);
        figures.peak_live = listing.peak_live();
        if (depth == Depth::pressure) return {figures};
        if (depth == Depth::profile) listing.text.clear();
        return {.figures = figures, .listing = std::move(listing)};
    } catch (const FormatError& error) {
        return {.failure = error.what()};
    }
}

}  // namespace

ReadingResult run_job(const ReadingJob& job) {
    try {
        const machine::Decoder decoder(job.decoder);
        ReadingResult result;
        for (const native::MachineCode& code : job.kernels)
            result.kernels.push_back(read_kernel(decoder, code, job.depth));
        return result;
    } catch (const FormatError& error) {
        return ReadingResult::failed(job, {ReasonCode::unreadable, error.what()});
    }
}

}  // namespace zeshim::engine
