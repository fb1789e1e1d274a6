#include "tests/engine/scripted.hpp"

#include <fmt/core.h>

#include "formats/spirv/module.hpp"

namespace zeshim::test {
namespace {

constexpr std::uint32_t scripted_error = 0x70000004;

std::uint32_t registers_asked(const std::string& flags, const std::string& kernel) {
    constexpr std::string_view sized = "register-file-size ";
    if (const std::size_t at = flags.find(sized); at != flags.npos) {
        return std::stoul(flags.substr(at + sized.size()));
    }
    const bool is_large = contains(flags, "large-register-file") ||
                          contains(flags, "large-grf-kernel " + kernel + ' ');
    return is_large ? 256 : 128;
}

class ScriptedBuild : public engine::Backend::Build {
public:
    engine::Measurement measure(const std::string& kernel, std::uint32_t) override {
        return {figures.at(kernel)};
    }
    Bytes binary() override { return {keys.begin(), keys.end()}; }

    std::map<std::string, Figures> figures;
    std::string keys;
};

class ScriptedWorker : public engine::Worker {
public:
    explicit ScriptedWorker(Bench& bench) : bench_(bench) {}

    engine::JobResult run(const engine::Job& job, double deadline_ms) override {
        return bench_.worker ? bench_.worker(job, deadline_ms) : run_job(bench_.backend, job);
    }

    // The answers hold the machine code's figures already.
    engine::ReadingResult read(const engine::ReadingJob& job, double) override {
        return engine::ReadingResult::failed(job, "there is no code");
    }

private:
    Bench& bench_;
};

Figures figures_of(const Answer& answer, std::uint32_t registers, std::uint32_t required_simd) {
    const std::uint32_t simd = answer.simd != 0 ? answer.simd : required_simd;
    return {.registers = answer.keeps_registers ? 128 : registers,
            .simd = simd,
            .spill_bytes = answer.spill,
            .private_bytes = answer.private_bytes,
            .local_bytes = answer.local_bytes,
            .threads_per_eu = answer.keeps_registers ? 8 : 1024 / registers,
            .max_group_items = registers > 128 && simd < 32 ? 512 : 1024,
            .loop_spill_accesses = answer.traffic ? std::optional(answer.in_loops) : std::nullopt,
            .spill_traffic = answer.traffic};
}

Answer answer_for(const ScriptedBackend& backend, const std::string& key) {
    const auto found = backend.answers.find(key);
    if (found != backend.answers.end()) return found->second;
    return {.spill = key.starts_with("healthy") ? 0U : 4096U};
}

}  // namespace

std::unique_ptr<engine::Backend::Build> ScriptedBackend::build(const ModuleSource& source) {
    auto made = std::make_unique<ScriptedBuild>();
    bool fails = false;
    const spirv::Module module(source.inputs.at(0).code);
    for (const spirv::Kernel& kernel : module.kernels()) {
        const std::uint32_t registers = registers_asked(source.all_flags(), kernel.name);
        std::string key = fmt::format("{}:{}", kernel.name, registers);
        if (kernel.required_simd) key += fmt::format("/{}", *kernel.required_simd);
        for (const std::string cure : {"spillcost", "sched"}) {
            if (contains(source.all_flags(), "-DZESHIM_" + cure)) key += '+' + cure;
        }
        const Answer answer = answer_for(*this, key);
        made->figures[kernel.name] =
            figures_of(answer, registers, kernel.required_simd.value_or(32));
        made->keys += (made->keys.empty() ? "" : " ") + key;
        fails |= answer.fails;
    }
    const std::lock_guard guard(mutex_);
    builds_.push_back(made->keys);
    if (fails) throw engine::BackendError("it failed", scripted_error, ReasonCode::build_failed);
    figures_[made->binary()] = made->figures;
    return made;
}

std::unique_ptr<engine::Backend::Build> ScriptedBackend::load(const Bytes& binary) {
    auto loaded = std::make_unique<ScriptedBuild>();
    const std::lock_guard guard(mutex_);
    loaded->figures = figures_.at(binary);
    return loaded;
}

Names ScriptedBackend::builds() const {
    const std::lock_guard guard(mutex_);
    return builds_;
}

Bench::Bench(const std::string& configuration)
    : device{.register_sizes = {128, 256},
             .simd_widths = {16, 32},
             .threads_per_eu = 8,
             .eus_per_subslice = 8,
             .max_group_items = 1024,
             .max_local_bytes = 65536} {
    config = Config::parse(configuration, "/config.toml");
    settings = config.resolve({}).settings;
    toolchain.worker = std::make_unique<ScriptedWorker>(*this);
}

void Bench::open(const fake::ModuleSpec& spec) {
    const Bytes code = fake::build_spirv(spec);
    module = std::make_shared<engine::Module>(
        *this, device, engine::ModuleRequest{{.inputs = {{code}}}, Hash().add(code)});
    module->examine(false, [] { return Bytes(); });
    module->prepare(toolchain, code);
}

void Bench::open(const Names& kernels) {
    fake::ModuleSpec spec;
    for (const std::string& name : kernels) spec.kernels.push_back({name});
    open(spec);
}

engine::Decision Bench::opened(const std::string& name) {
    return module->open_decision(name, {figures_of(answer_for(backend, name + ":128"), 128, 32)});
}

engine::Decision Bench::decide(const std::string& name) {
    const auto scheduler = std::make_shared<engine::Scheduler>(1);
    const auto search = scheduler->start(module, opened(name));
    scheduler->wait(search, backend);
    return *search->decision();
}

std::vector<engine::Decision> Bench::decide_together(const Names& names, std::size_t width) {
    std::vector<engine::Progress> all;
    for (const std::string& name : names) all.push_back({opened(name)});
    std::vector<engine::Progress*> batch;
    for (engine::Progress& each : all) batch.push_back(&each);
    while (!batch.empty()) {
        const std::vector<engine::Progress*> group = begin_round(*module, batch);
        if (!group.empty()) engine::run_round({*module}, group, width);
        std::erase_if(batch, [](const engine::Progress* each) { return each->is_finished; });
    }
    std::vector<engine::Decision> decisions;
    for (const engine::Progress& each : all) decisions.push_back(each.decision);
    return decisions;
}

void Bench::log_note(const log::Note& note) {
    const std::lock_guard guard(mutex_);
    notes.push_back(note.reason);
}

void Bench::log_kernel(const log::Kernel& kernel, std::span<const log::Candidate> tried) {
    const std::lock_guard guard(mutex_);
    logged.push_back(kernel);
    for (const log::Candidate& each : tried) {
        logged_candidates.push_back(each.build + ' ' + each.outcome);
    }
}

Names trials_of(const engine::Decision& decision) {
    Names trials;
    for (const Trial& trial : decision.kernel.trials) {
        const bool is_rejected = trial.outcome == zeshim::Outcome::rejected;
        trials.push_back(trial.recipe.label() + ' ' +
                         (is_rejected ? enum_name(trial.reason.code) : enum_name(trial.outcome)));
    }
    return trials;
}

}  // namespace zeshim::test
