#pragma once

#include "formats/machine/listing.hpp"
#include "formats/native/binary.hpp"
#include "policies/reason.hpp"

// Reading machine code, as data that can go to another process and come back.
namespace zeshim::engine {

// Each depth includes those before it. Only the first can skip formatting every instruction as
// text, which takes ten times as long as decoding.
ZESHIM_NAMED_ENUM(Depth, accesses, pressure, profile, text)

struct KernelCode {
    native::MachineCode code;
    machine::MemoryUse use;

    ZESHIM_FIELDS(code, use)
};

machine::MemoryUse memory_use_of(const native::Kernel& record);

struct ReadingJob {
    std::string decoder;  // the path of libiga
    std::vector<KernelCode> kernels;
    Depth depth = Depth::accesses;

    ZESHIM_FIELDS(decoder, kernels, depth)
};

struct Reading {
    std::optional<machine::CodeFigures> figures;
    std::string failure;                      // why there are no figures
    std::optional<machine::Listing> listing;  // from Depth::profile on

    ZESHIM_FIELDS(figures, failure, listing)
};

struct ReadingResult {
    std::vector<Reading> kernels;               // one for each kernel of the job
    ReasonCode cause = ReasonCode::unreadable;  // of any failed reading

    static ReadingResult failed(const ReadingJob& job, const Reason& why) {
        return {std::vector<Reading>(job.kernels.size(), {.failure = why.detail}), why.code};
    }

    ZESHIM_FIELDS(kernels)
};

// Runs the job in the calling process.
ReadingResult run_job(const ReadingJob& job);

}  // namespace zeshim::engine
