#pragma once

#include <array>

#include "formats/machine/listing.hpp"

// Reading machine code, as data that can go to another process and come back.
namespace zeshim::engine {

// Each takes in those before it. Only the first does without every instruction's text, which takes
// ten times as long as decoding.
enum class Depth : std::uint8_t { spills, pressure, profile, text };

constexpr auto names_of(Depth /*unused*/) {
    return std::to_array<std::string_view>({"spills", "pressure", "profile", "text"});
}

struct ReadingJob {
    std::string decoder;  // the path of libiga
    std::vector<native::MachineCode> kernels;
    std::vector<Depth> depths;  // one for each

    static void fields(auto& self, auto&& field) {
        field("decoder", self.decoder);
        field("kernels", self.kernels);
        field("depths", self.depths);
    }
};

struct Reading {
    std::optional<machine::CodeFigures> figures;
    std::string failure;                      // why there are none
    std::optional<machine::Listing> listing;  // from Depth::profile on

    static void fields(auto& self, auto&& field) {
        field("figures", self.figures);
        field("failure", self.failure);
        field("listing", self.listing);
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
