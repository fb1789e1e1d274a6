#pragma once

#include "formats/machine/spills.hpp"

// Reading machine code, as data that can go to another process and come back.
namespace zeshim::engine {

struct ReadingJob {
    std::string decoder;  // the path of libiga
    std::vector<native::MachineCode> kernels;

    static void fields(auto& self, auto&& field) {
        field("decoder", self.decoder);
        field("kernels", self.kernels);
    }
};

struct Reading {
    std::optional<machine::CodeFigures> figures;
    std::string failure;  // why there are none

    static void fields(auto& self, auto&& field) {
        field("figures", self.figures);
        field("failure", self.failure);
    }
};

struct ReadingResult {
    std::vector<Reading> kernels;  // one for each of the job's

    static ReadingResult failed(const ReadingJob& job, const std::string& cause) {
        return {std::vector<Reading>(job.kernels.size(), {.failure = cause})};
    }

    static void fields(auto& self, auto&& field) { field("kernels", self.kernels); }
};

// In the calling process.
ReadingResult run_job(const ReadingJob& job);

}  // namespace zeshim::engine
