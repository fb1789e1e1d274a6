#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <map>
#include <mutex>

#include "engine/scheduler.hpp"
#include "tests/fake_driver/spirv_builder.hpp"
#include "tests/support/process.hpp"

// The engine with no GPU API at all: a Backend that looks its answers up.
namespace zeshim::test {

using Names = std::vector<std::string>;

struct Answer {
    std::uint32_t spill = 0;
    std::uint32_t simd = 0;  // 0 is the width that the SPIR-V requires, or else 32
    bool fails = false;      // the whole build
    bool keeps_registers = false;
    std::optional<std::uint32_t> traffic;  // empty where the code is not read
    std::uint32_t in_loops = 0;
    std::uint32_t private_bytes = 0;
    std::uint32_t local_bytes = 0;
};

class ScriptedBackend : public engine::Backend {
public:
    std::unique_ptr<Build> build(const ModuleSource& source) override;
    std::unique_ptr<Build> load(const Bytes& binary) override;

    // By kernel and build, such as "k:256" or "k:256/16+sched". Any other spills 4,096 bytes,
    // unless its name is "healthy".
    std::map<std::string, Answer> answers;

    // For each build, its kernels' keys.
    Names builds() const;

private:
    mutable std::mutex mutex_;
    Names builds_;
    std::map<Bytes, std::map<std::string, Figures>> figures_;  // by binary and kernel
};

// One process with one module. All that is public may be changed before `open`.
class Bench : public engine::Host {
public:
    explicit Bench(const std::string& configuration = "");

    void open(const fake::ModuleSpec& spec);
    void open(const Names& kernels);

    engine::Decision opened(const std::string& name);
    // Through a scheduler, as an application's launch does.
    engine::Decision decide(const std::string& name);
    // Round by round on this thread, with all of them in one batch.
    std::vector<engine::Decision> decide_together(const Names& names, std::size_t width = 1);

    void log_note(const log::Note& note) override;
    void log_kernel(const log::Kernel& kernel, std::span<const log::Candidate> tried) override;

    DeviceInfo device;
    ScriptedBackend backend;
    // Stands in for the worker. By default it builds on `backend`.
    std::function<engine::JobResult(const engine::Job&, double deadline_ms)> worker;
    engine::Toolchain toolchain;
    std::shared_ptr<engine::Module> module;

    Names notes;  // their reasons
    std::vector<log::Kernel> logged;
    Names logged_candidates;  // such as "grf256 chosen"

private:
    std::mutex mutex_;
};

// Such as {"grf256 no_gain", "grf256+simd16 chosen"}.
Names trials_of(const engine::Decision& decision);

}  // namespace zeshim::test
