#include "engine/reading.hpp"

namespace zeshim::engine {
namespace {

Reading read_kernel(const machine::Decoder& decoder, const native::MachineCode& code) {
    try {
        return {machine::count_spills(machine::Disassembly(decoder, code))};
    } catch (const FormatError& error) {
        return {.failure = error.what()};
    }
}

}  // namespace

ReadingResult run_job(const ReadingJob& job) {
    try {
        const machine::Decoder decoder(job.decoder);
        ReadingResult result;
        for (const native::MachineCode& code : job.kernels) {
            result.kernels.push_back(read_kernel(decoder, code));
        }
        return result;
    } catch (const FormatError& error) {
        return ReadingResult::failed(job, error.what());
    }
}

}  // namespace zeshim::engine
