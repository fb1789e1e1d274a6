#include "tests/engine/scripted.hpp"

#include <fmt/core.h>

#include "formats/spirv/module.hpp"
#include "tests/fake_driver/compiler.hpp"

namespace zeshim::test {
namespace {

constexpr std::uint32_t scripted_error = 0x70000004;

std::uint32_t registers_asked(const std::string& flags) {
    constexpr std::string_view sized = "register-file-size ";
    if (const std::size_t at = flags.find(sized); at != flags.npos) {
        return std::stoul(flags.substr(at + sized.size()));
    }
    return contains(flags, "large-register-file") ? 256 : 128;
}

Answer answer_for(const Bench& bench, const std::string& key) {
    const auto found = bench.answers.find(key);
    if (found != bench.answers.end()) return found->second;
    return {.spill = key.starts_with("healthy") ? 0U : 4096U};
}

// What a key has after its kernel's name.
std::string build_key(const engine::Job& job, const spirv::Kernel& kernel) {
    std::string key = fmt::format(":{}", registers_asked(job.source.all_flags()));
    if (kernel.required_simd) key += fmt::format("/{}", *kernel.required_simd);
    for (const std::string& variable : job.environment) {
        if (contains(variable, "spillcost")) key += "+spillcost";
        if (contains(variable, "Sched")) key += "+sched";
    }
    return key;
}

// Each kernel's code begins with the build's part of its key. Returns nothing if the build fails.
std::optional<Bytes> binary_for(const Bench& bench, const engine::Job& job, std::string& keys) {
    fake::Program program;
    fake::Source source;
    bool fails = false;
    const spirv::Module module(job.source.inputs.at(0).code);
    for (const spirv::Kernel& kernel : module.kernels()) {
        source.flags = build_key(job, kernel);
        const Answer answer = answer_for(bench, kernel.name + source.flags);
        keys += (keys.empty() ? "" : " ") + kernel.name + source.flags;
        fails |= answer.fails;
        program.kernels.push_back(
            {.name = kernel.name,
             .local_bytes = answer.local_bytes,
             .registers = answer.keeps_registers ? 128 : registers_asked(job.source.all_flags()),
             .variant = {.spill = answer.spill,
                         .simd = answer.simd != 0 ? answer.simd : kernel.required_simd.value_or(32),
                         .private_bytes = answer.private_bytes}});
    }
    return fails ? std::nullopt : std::optional(fake::write_binary(source, program, {}));
}

std::string first_word(ByteView code) {
    return std::string(as_text(code).substr(0, as_text(code).find(' ')));
}

class ScriptedWorker : public engine::Worker {
public:
    explicit ScriptedWorker(Bench& bench) : bench_(bench) {}

    engine::JobResult run(const engine::Job& job, const Deadline& deadline) override {
        return bench_.worker ? bench_.worker(job, deadline) : bench_.compile(job);
    }

    // The answers that have a traffic are all for the kernel "k".
    engine::ReadingResult read(const engine::ReadingJob& job, const Deadline&) override {
        const std::string key = first_word(job.kernels.at(0).code.bytes);
        const Answer answer = answer_for(bench_, 'k' + key);
        if (!answer.traffic)
            return engine::ReadingResult::failed(job, {ReasonCode::unreadable, "there is no code"});
        const std::uint64_t simd = contains(key, "/16") || answer.simd == 16 ? 16 : 32;
        return {{{machine::CodeFigures{
            .instructions = 1,
            .spills = {.in_loops = answer.in_loops, .weighted_bytes = *answer.traffic * simd},
            .private_memory = {.in_loops = answer.private_in_loops,
                               .weighted_bytes = answer.private_traffic * simd}}}}};
    }

private:
    Bench& bench_;
};

}  // namespace

bool is_control(const engine::Job& job) {
    const spirv::Module module(job.source.inputs.at(0).code);
    return build_key(job, module.kernels().front()) == ":128";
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
    toolchain.decoder = "scripted";
    toolchain.reading_has_failed = true;  // so that no note says so
    static std::atomic<int> runs = 0;
    run = std::to_string(++runs);
}

// A search's thread holds the scheduler until it has done with the bench.
Bench::~Bench() {
    scheduler->finish_all(engine::AtExit::give_up);
    while (scheduler.use_count() > 1) usleep(1000);
}

engine::JobResult Bench::compile(const engine::Job& job) {
    std::string keys;
    std::optional<Bytes> binary = binary_for(*this, job, keys);
    const std::lock_guard guard(mutex_);
    (is_control(job) ? controls_ : candidates_).push_back(keys);
    if (!binary) return {engine::Failure{{ReasonCode::build_failed, "it failed"}, scripted_error}};
    return {.binary = std::move(*binary)};
}

Names Bench::candidates() const {
    const std::lock_guard guard(mutex_);
    return candidates_;
}

Names Bench::controls() const {
    const std::lock_guard guard(mutex_);
    return controls_;
}

void Bench::open(const fake::ModuleSpec& spec) {
    const ModuleSource source{.inputs = {{fake::build_spirv(spec)}}};
    module = std::make_shared<engine::Module>(
        *this, device, engine::ModuleRequest{source, Hash().add(source.inputs[0].code)});
    module->examine(false, [] { return Bytes(); });
    std::string keys;
    module->prepare(toolchain, binary_for(*this, {source}, keys).value());
}

void Bench::open(const Names& kernels) {
    fake::ModuleSpec spec;
    for (const std::string& name : kernels) spec.kernels.push_back({name});
    open(spec);
}

std::shared_ptr<engine::Kernel> Bench::create(const std::string& name) {
    Figures figures = module->original_record(name)->figures;
    figures.max_group_items = 1024;
    return std::make_shared<engine::Kernel>(scheduler, module,
                                            module->open_decision(name, {figures}));
}

engine::Decision Bench::decide(const std::string& name) {
    const std::shared_ptr<engine::Kernel> kernel = create(name);
    kernel->may_have_builds();
    return kernel->first_search().decision();
}

bool Bench::log_pending(const log::Pending& kernel) {
    const std::lock_guard guard(mutex_);
    pending.push_back(kernel);
    return true;
}

void Bench::log_note(const log::Note& note) {
    const std::lock_guard guard(mutex_);
    notes.push_back(note.reason);
}

void Bench::log_kernel(const log::Kernel& kernel, std::span<const log::Candidate> tried,
                       engine::Repeat /*repeat*/) {
    const std::lock_guard guard(mutex_);
    logged.push_back(kernel);
    for (const log::Candidate& each : tried) {
        logged_candidates.push_back(each.build + ' ' + each.outcome);
    }
}

std::string chosen_key(const engine::Decision& decision) {
    const std::string& name = decision.kernel.name;
    return name +
           first_word(
               native::machine_code(decision.kernel.chosen()->binary->code, name).value().bytes);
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
