#pragma once

#include "formats/machine/listing.hpp"
#include "formats/native/binary.hpp"
#include "policies/reason.hpp"

// Reading machine code, as data that can go to another process and come back.
namespace zeshim::engine {

// Each takes in those before it. Only the first can do without every instruction's text, which
// takes ten times as long as decoding.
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
    std::string failure;                      // why there are none
    std::optional<machine::Listing> listing;  // from Depth::profile on

    ZESHIM_FIELDS(figures, failure, listing)
};

struct ReadingResult {
    std::vector<Reading> kernels;               // one for each of the job's
    ReasonCode cause = ReasonCode::unreadable;  // of their failures

    static ReadingResult failed(const ReadingJob& job, const Reason& why) {
        return {std::vector<Reading>(job.kernels.size(), {.failure = why.detail}), why.code};
    }

    ZESHIM_FIELDS(kernels)
};

// In the calling process.
ReadingResult run_job(const ReadingJob& job);

}  // namespace zeshim::engine
