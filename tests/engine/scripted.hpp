#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <map>
#include <mutex>

#include "engine/kernel.hpp"
#include "tests/fake_driver/spirv_builder.hpp"
#include "tests/support/process.hpp"

// Runs the engine with no GPU API at all, on a worker that looks its answers up in a table.
namespace zeshim::test {

using Names = std::vector<std::string>;

struct Answer {
    std::uint32_t spill = 0;
    std::uint32_t simd = 0;  // 0 means the width that the SPIR-V requires, or else 32
    bool fails = false;      // fails the whole build, not just this kernel
    bool keeps_registers = false;
    std::optional<std::uint32_t> traffic;  // empty where the code is not read
    std::uint32_t in_loops = 0;
    std::uint32_t private_bytes = 0;
    std::uint32_t local_bytes = 0;
    std::uint32_t private_traffic = 0;
    std::uint32_t private_in_loops = 0;
};

// Stands for one process with one module. Any public member may be changed before `open`.
class Bench : public engine::Host {
public:
    explicit Bench(const std::string& configuration = "");
    ~Bench() override;

    void open(const fake::ModuleSpec& spec);
    void open(const Names& kernels);
    // Starts the kernel's search, as zeKernelCreate does.
    std::shared_ptr<engine::Kernel> create(const std::string& name);
    // Starts the kernel's search and waits for its decision, as a launch does.
    engine::Decision decide(const std::string& name);

    // Builds what the job asks for, according to `answers`.
    engine::JobResult compile(const engine::Job& job);
    // These return the `answers` keys of what was compiled, one string for each build. A control
    // has no cure.
    Names candidates() const;
    Names controls() const;

    void log_note(const log::Note& note) override;
    bool log_pending(const log::Pending& kernel) override;
    void log_kernel(const log::Kernel& kernel, std::span<const log::Candidate> tried,
                    engine::Repeat repeat) override;

    DeviceInfo device;
    // The key is a kernel and a build, such as "k:256" or "k:256/16+sched". A build with no answer
    // spills 4,096 bytes, unless its kernel's name starts with "healthy".
    std::map<std::string, Answer> answers;
    // Stands in for the worker. By default it calls `compile`.
    std::function<engine::JobResult(const engine::Job&, const Deadline&)> worker;
    engine::Toolchain toolchain;
    std::shared_ptr<engine::Scheduler> scheduler = std::make_shared<engine::Scheduler>(2);
    std::shared_ptr<engine::Module> module;

    Names notes;  // the reason of each logged note
    std::vector<log::Kernel> pending;
    std::vector<log::Kernel> logged;
    Names logged_candidates;  // such as "grf256 chosen"

private:
    mutable std::mutex mutex_;
    Names candidates_;
    Names controls_;
};

bool is_control(const engine::Job& job);

// Returns the key under which the chosen build was compiled.
std::string chosen_key(const engine::Decision& decision);

// Returns each trial's recipe and outcome, such as {"grf256 no_gain", "grf256+simd16 chosen"}.
Names trials_of(const engine::Decision& decision);

}  // namespace zeshim::test
