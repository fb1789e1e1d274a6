#pragma once

#include "engine/backend.hpp"

// One candidate's build, as data that can go to another process and come back.
namespace zeshim::engine {

struct Job {
    ModuleSource source;
    std::vector<std::string> kernels;  // to measure
    std::uint32_t assumed_registers = 0;
    std::vector<std::string> imports;      // variables that the binary gets only when it is loaded
    std::vector<std::string> environment;  // for the compiler, which only a new process can tell

    static void fields(auto& self, auto&& field) {
        field("source", self.source);
        field("kernels", self.kernels);
        field("assumed_registers", self.assumed_registers);
        field("imports", self.imports);
        field("environment", self.environment);
    }
};

struct Failure {
    Reason reason;
    std::optional<std::uint32_t> error_code;

    static void fields(auto& self, auto&& field) {
        field("reason", self.reason);
        field("error_code", self.error_code);
    }
};

struct KernelResult {
    std::string name;
    std::optional<Failure> failure;
    Figures figures;
    std::uint64_t handle_memory_bytes = 0;

    static void fields(auto& self, auto&& field) {
        field("name", self.name);
        field("failure", self.failure);
        field("figures", self.figures);
        field("handle_memory_bytes", self.handle_memory_bytes);
    }
};

struct JobResult {
    std::optional<Failure> failure;  // then there is nothing else
    Bytes binary;
    std::vector<KernelResult> kernels;

    static void fields(auto& self, auto&& field) {
        field("failure", self.failure);
        field("binary", self.binary);
        field("kernels", self.kernels);
    }
};

// On the calling thread.
JobResult run_job(Backend& backend, const Job& job);

}  // namespace zeshim::engine
