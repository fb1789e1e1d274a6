#include "engine/builds.hpp"

#include <mutex>

#include "base/thread.hpp"
#include "engine/dumps.hpp"
#include "engine/host.hpp"
#include "formats/native/fingerprint.hpp"
#include "policies/provenance.hpp"

namespace zeshim::engine {
namespace {

struct StudyStep {
    std::optional<Failure> failure;
    Study study;

    ZESHIM_FIELDS(failure, study)
};

struct ReadingStep {
    std::optional<Failure> failure;
    machine::CodeFigures figures;

    ZESHIM_FIELDS(failure, figures)
};

// A worker takes a GPU only where nothing else has given the application's code.
constexpr std::array bases{Basis{Extent::kernel, Site::no_gpu}, Basis{Extent::module, Site::no_gpu},
                           Basis{Extent::kernel, Site::own_gpu},
                           Basis{Extent::module, Site::own_gpu}};

bool other_basis_may_do(const Failure& failure) {
    const ReasonCode code = failure.reason.code;
    return code == ReasonCode::not_reproduced || code == ReasonCode::build_failed ||
           code == ReasonCode::worker_died || code == ReasonCode::no_worker;
}

}  // namespace

// What a worker has made of the kernel.
struct Builds::Build {
    std::optional<Failure> failure;
    std::optional<std::uint32_t> failed_step;  // the one of its recipe that could not be applied
    std::optional<Hash> code;                  // the kernel's fingerprint
    Hash binary_hash;                          // under which the cache holds a candidate's binary
    Figures figures;                           // as far as the binary records them
    std::uint64_t handle_private_bytes = 0;
    machine::MemoryUse memory_use;
    bool is_whole = false;
    bool is_of_other_release = false;  // than the application's binary; only a control says so
    std::string remarks;
    std::uint64_t cost_us = 0;
    std::shared_ptr<const native::Binary> binary;

    ZESHIM_FIELDS(failure, failed_step, code, binary_hash, figures, handle_private_bytes,
                  memory_use, is_whole, is_of_other_release, remarks, cost_us)
};

Builds::Builds(Module& module, Decision& decision, std::optional<Deadline> deadline)
    : module_(module),
      decision_(decision),
      kernel_(decision.kernel),
      steps_(module, kernel_, deadline),
      inputs_(inputs_of(module, module.toolchain())),
      key_(module.toolchain().hash) {
    inputs_.code = decision.original_code.value_or(Hash());
    key_.add(inputs_.source).add(inputs_.options).add(kernel_.name).add(inputs_.code);
}

Hash Builds::key_of(Extent extent, const Recipe& recipe) const {
    Hash key = Hash(key_).add(extent == Extent::module).add(recipe.label());
    for (const Step& step : recipe.steps) key.add(step.amount).add(step.budget);
    return key;
}

Builds::Build Builds::take_build(const Hash& key, const std::function<Build()>& make,
                                 const std::function<bool(Build&)>& is_whole) {
    const auto note_miss = [&]() -> const Miss& {
        decision_.has_missed = true;
        if (decision_.miss) return *decision_.miss;
        return decision_.miss.emplace(
            explain_miss(module_, kernel_.name, inputs_, steps_.shared_use().trouble));
    };
    if (kernel_.settings.rebuild.compile) {
        return steps_.take<Build>(
            key,
            [&] {
                note_miss();
                decision_.has_compiled = true;
                return make();
            },
            is_whole);
    }
    if (std::optional<Build> known = steps_.find(key, is_whole)) return std::move(*known);
    return {
        Failure{{ReasonCode::not_cached, "rebuild.compile is false, and " + note_miss().detail}}};
}

void Builds::finish() {
    if (const auto& folder = steps_.shared_use().served_by) decision_.shared_cache = folder;
    if (decision_.has_missed || (module_.host.prepares && decision_.basis))
        catalog_kernel(module_, kernel_.name, inputs_, kernel_.settings.rebuild.compile,
                       decision_.miss);
}

std::optional<Reason> Builds::study() {
    auto step = steps_.take<StudyStep>(Hash(key_).add("study"), [&]() -> StudyStep {
        try {
            return {.study = study_kernel(module_.program_to_build(), kernel_)};
        } catch (const FormatError& error) {
            return {Failure{{ReasonCode::unreadable, error.what()}}};
        }
    });
    if (step.failure) return step.failure->reason;
    decision_.kernel.study = std::move(step.study);
    add_pins(module_.toolchain().variables, decision_.kernel);
    decision_.is_studied = true;
    return std::nullopt;
}

void Builds::read_original() {
    const native::Kernel* record = module_.original_record(kernel_.name);
    if (!record || !decision_.original_code) return;
    read_code(module_.original().code, *decision_.original_code, memory_use_of(*record),
              decision_.kernel.before);
}

// Where the code cannot be read its figures stay empty, and the process's log has one note of that.
void Builds::read_code(ByteView binary, const Hash& code, machine::MemoryUse use,
                       Figures& figures) {
    Toolchain& toolchain = module_.toolchain();
    if (toolchain.decoder.empty() || !kernel_.settings.machine_code.enabled) return;
    const Depth depth = kernel_.settings.pressure.enabled ? Depth::pressure : Depth::accesses;
    const auto read = [&]() -> ReadingStep {
        const ReadingJob job{
            toolchain.decoder, {{native::machine_code(binary, kernel_.name).value(), use}}, depth};
        const ReadingResult result = toolchain.worker->read(job, steps_.deadline());
        const Reading& reading = result.kernels.at(0);
        if (!reading.figures) return {Failure{{result.cause, reading.failure}}};
        return {.figures = *reading.figures};
    };
    const auto step =
        steps_.take<ReadingStep>(Hash(toolchain.hash).add(code).add(enum_name(depth)), read);
    if (!step.failure) return step.figures.add_to(figures);
    if (toolchain.reading_has_failed.exchange(true)) return;
    module_.note({.level = "info",
                  .reason = "code_unread",
                  .detail = "bytes spilled decide, since machine code cannot be read: " +
                            step.failure->reason.detail,
                  .name = kernel_.name});
}

Builds::Build Builds::compile(Candidate candidate, Site site, const std::string& label,
                              const std::function<void(const native::Kernel&, Build&)>& examine) {
    const native::Kernel& original = *module_.original_record(kernel_.name);
    const std::uint64_t start_ns = nanoseconds_since_epoch();
    const Job job{std::move(candidate.source), std::move(candidate.environment), site,
                  original.addressing.is_bindless};
    const auto result = (candidate.is_whole ? module_.whole_builds : cut_builds_).build(job, [&] {
        return module_.toolchain().worker->run(job, steps_.deadline());
    });
    const log::Span span =
        span_since(start_ns, "candidate", module_.kernel_id(kernel_.name), label);
    module_.host.log_span(span);
    Build build{.is_whole = candidate.is_whole,
                .remarks = std::move(candidate.remarks),
                .cost_us = span.duration_ns.value_or(0) / 1000};
    if (const auto* failure = std::get_if<Failure>(&result)) {
        build.failure = *failure;
        return build;
    }
    build.binary = std::get<0>(result);
    build.binary_hash = build.binary->hash;
    build.code = native::code_fingerprint(build.binary->code, kernel_.name);
    const auto records = native::kernels_by_name(build.binary->code);
    const auto record = records.find(kernel_.name);
    if (!build.code || record == records.end()) {
        build.failure = Failure{{ReasonCode::build_failed, "its binary lacks the kernel"}};
        return build;
    }
    build.figures = record->second.figures;
    build.handle_private_bytes = record->second.handle_private_bytes;
    build.memory_use = memory_use_of(record->second);
    if (examine) examine(record->second, build);
    return build;
}

// A control keeps its own variables, since an import changes the code that reaches one. It keeps
// the exported ones too, which decide the others' offsets and the arguments that every kernel gets.
Builds::Build Builds::make_control(const Basis& basis) {
    const Program& program = module_.program_to_build();
    const BuiltKernel original{module_.original().code, *module_.original_record(kernel_.name),
                               decision_.original_code.value()};
    Candidate control =
        make_candidate(program, kernel_.name, basis.extent, {}, control_recipe(program, kernel_),
                       spirv::OtherVariables::exported);
    restore_addressing(program, original.record, control.source);
    const std::string flags = control.source.all_flags();
    const auto compare = [&](const native::Kernel& record, Build& build) {
        const BuiltKernel built{build.binary->code, record, build.code.value()};
        build.is_of_other_release =
            module_.came_as_binary() && record.format != original.record.format;
        if (auto reason = build.is_of_other_release
                              ? why_signs_forbid(program, original, built, flags)
                              : why_not_reproduced(program, original, built)) {
            build.failure = Failure{std::move(*reason)};
        }
    };
    // The compiler makes two attempts at a kernel that spills, and which one it keeps depends on
    // the kernels before it. So a cut kernel is tried both ways, the one that last matched first.
    const auto attempt = [&](bool stops_at_first) {
        Candidate each = control;
        if (stops_at_first) each.environment.emplace_back("IGC_DisableRecompilation=1");
        return compile(std::move(each), basis.site, "control", compare);
    };
    if (control.is_whole || program.kernel_names().size() == 1) return attempt(false);
    const bool likelier = module_.kept_first_attempt;
    Build first = attempt(likelier);
    if (!first.failure || first.failure->reason.code != ReasonCode::not_reproduced) return first;
    Build second = attempt(!likelier);
    if (!second.failure) module_.kept_first_attempt = !likelier;
    return second;
}

Builds::Build Builds::make_candidate_build(const Basis& basis, const Recipe& recipe) {
    const Program& program = module_.program_to_build();
    try {
        Candidate candidate =
            make_candidate(program, kernel_.name, basis.extent, module_.sharing().borrowed, recipe);
        restore_addressing(program, *module_.original_record(kernel_.name), candidate.source);
        dump_if_asked(module_, kernel_.settings, decision_.rules, candidate.source, recipe.label());
        Build build = compile(std::move(candidate), basis.site, recipe.label());
        if (!build.failure) module_.host.cache.store(build.binary_hash, build.binary->code);
        return build;
    } catch (const StepError& error) {
        return {.failure = Failure{{ReasonCode::not_possible, error.what()}},
                .failed_step = error.index};
    }
}

// The control's lease covers both. The candidate is kept only once the control has vouched for the
// way in which it was built. A GPU gets one worker at a time.
Builds::Build Builds::make_control_and_candidate(const Basis& basis, const Recipe& recipe) {
    const Hash key = key_of(basis.extent, recipe);
    if (basis.site == Site::own_gpu || module_.host.settings.rebuild.max_workers == 1 ||
        steps_.find<Build>(key))
        return make_control(basis);
    Build candidate;
    Thread beside("zeshim-search", [&] { candidate = make_candidate_build(basis, recipe); });
    Build control = make_control(basis);
    beside.join();
    if (!control.failure && !(candidate.failure && steps_.is_called_off()))
        steps_.keep(key, candidate);
    return control;
}

std::variant<Basis, Failure> Builds::prove(const Recipe& first_candidate) {
    if (!decision_.original_code || !module_.original_record(kernel_.name)) {
        return Failure{{ReasonCode::unreadable,
                        "the driver's binary has no code of this kernel to compare with"}};
    }
    // The key covers the code too, but a shared cache is another's work.
    const auto is_own_code = [&](const Build& control) {
        return control.code == decision_.original_code ||
               (control.is_of_other_release && module_.came_as_binary());
    };
    std::vector<Build> failed;
    // It cannot for a kernel that was not cut, where the driver finds no device, or where a GPU
    // has changed nothing.
    const auto may_uncut_differ = [&] {
        const Build& cut = failed.back();
        return !cut.is_whole && cut.failure->reason.code != ReasonCode::no_worker &&
               (failed.size() == 1 || !cut.code || cut.code != failed.front().code);
    };
    for (const Basis& basis : bases) {
        if (basis.extent == Extent::module && !may_uncut_differ()) continue;
        const Hash key = key_of(basis.extent, {}).add(basis.site == Site::no_gpu);
        Build control = take_build(
            key, [&] { return make_control_and_candidate(basis, first_candidate); }, is_own_code);
        if (!control.failure) {
            decision_.kernel.is_of_other_release = control.is_of_other_release;
            return basis;
        }
        if (!other_basis_may_do(*control.failure)) return std::move(*control.failure);
        failed.push_back(std::move(control));
    }
    // A control that was built tells more than one that was not.
    const auto built = std::ranges::find_if(failed, [](const Build& each) { return !!each.code; });
    return *(built == failed.end() ? failed.back() : *built).failure;
}

Trial Builds::try_recipe(const Recipe& recipe) {
    const Basis& basis = decision_.basis.value();
    const auto make = [&] { return make_candidate_build(basis, recipe); };
    const auto load_binary = [&](Build& known) {
        known.binary = module_.load_binary(known.binary_hash, steps_.shared_use());
        return known.binary && known.code;
    };
    Build build = take_build(key_of(basis.extent, recipe), make, load_binary);
    Trial trial{.recipe = recipe, .cost_us = build.cost_us};
    if (build.failure) {
        trial.reason = std::move(build.failure->reason);
        trial.error_code = build.failure->error_code;
        if (build.failed_step && *build.failed_step < recipe.steps.size())
            trial.futile_step = recipe.steps.at(*build.failed_step);
        return trial;
    }
    const DeviceInfo& device = module_.device;
    Figures& figures = trial.figures = build.figures;
    const std::uint32_t registers = figures.registers.value_or(recipe.registers());
    if (const auto by_rule = threads_per_eu(device, registers)) figures.threads_per_eu = by_rule;
    figures.max_group_items =
        group_limit(device, {registers, figures.simd.value_or(0), figures.threads_per_eu});
    read_code(build.binary->code, build.code.value(), build.memory_use, figures);
    trial.handle_memory_bytes = build.handle_private_bytes * private_memory_threads(device);
    trial.reason.detail = std::move(build.remarks);
    trial.binary = std::move(build.binary);
    return trial;
}

}  // namespace zeshim::engine
