#include "cli/commands/prepare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/cores.hpp"
#include "base/publishing.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/commands/cache.hpp"
#include "cli/commands/driver_choice.hpp"
#include "cli/output/prose.hpp"
#include "cli/output/terminal.hpp"
#include "engine/host.hpp"
#include "policies/config/environment.hpp"
#include "policies/config/options.hpp"

namespace zeshim::cli {
namespace {

// srun counts its tasks from 0 and job arrays often from 1, so N is the same shard as 0.
Shard parse_shard(const std::string& typed) {
    if (typed.empty()) return {};
    Shard shard{0, 0};
    const char* const end = typed.data() + typed.size();
    const auto [slash, index_error] = std::from_chars(typed.data(), end, shard.index);
    const bool is_read = index_error == std::errc{} && *slash == '/' &&
                         std::from_chars(slash + 1, end, shard.count).ptr == end;
    if (!is_read || shard.count == 0 || shard.index > shard.count)
        throw CommandError(
            fmt::format("--shard takes I/N, where I is from 0 to N, not \"{}\"", typed));
    shard.index %= shard.count;
    return shard;
}

// Where the builds gather until they are published. The same command finds it again after it was
// killed, and other shards have their own.
class WorkFolder {
public:
    WorkFolder(const std::string& cache, const PrepareOptions& options) : cache_(cache) {
        create_shared_folder(cache);
        Hash command = Hash().add(options.shard).add(joined(options.devices, ","));
        for (const std::string& file : options.input.files) command.add(real_path(file));
        path_ = fmt::format("{}/{}{}", cache, work_folder_prefix, command.short_hex());
    }

    const std::string& path() const { return path_; }

    void publish_entries() const {
        const DiskCache work(path_, 0);
        publish(cache_, [&](PackWriter& writer) {
            for (const Hash& key : work.keys()) {
                if (const std::optional<Bytes> payload = work.load(key)) writer.add(key, *payload);
            }
        });
        std::error_code still_in_use;
        std::filesystem::remove_all(path_, still_in_use);
    }

private:
    std::string cache_;
    std::string path_;
};

std::string own_cache(const Settings& settings) {
    std::string dir = environment::cache_dir();
    if (!settings.cache.enabled)
        throw CommandError(
            "cache.enabled is false, so no run would read your cache; --cache DIR fills a shared "
            "one");
    if (const auto why = why_not_writable(dir))
        throw CommandError("there is no cache to fill: " + *why);
    DiskCache(dir, 0).usage();  // which throws for a folder that no run would trust
    return dir;
}

void warn_if_full(const std::string& dir, const Settings& settings) {
    const std::uint64_t most_bytes = std::uint64_t{settings.cache.max_size_mb} << 20;
    if (DiskCache(dir, 0).usage().bytes > most_bytes / 4 * 3)
        say("the cache is nearly full, and may have dropped builds: raise cache.max_size_mb, or "
            "use --cache DIR");
}

void summarise_preparation(const Job& job) {
    for (const CountedNote& counted_note : job.notes) {
        if (counted_note.note.level == "warning") say(note_text(counted_note));
    }
    const auto count = [&](auto is_wanted) {
        return std::ranges::count_if(job.kernels, is_wanted);
    };
    if (const auto importers =
            count([](const KernelRow& row) { return row.record.reason == "imports"; })) {
        say(fmt::format(
            "left out {} with imports that no input exports; put the program's runtime on "
            "LD_LIBRARY_PATH, or prepare from a run's dumps",
            counted(importers, "kernel")));
    }
    for (const log::Device& device : job.devices)
        print("Device " + printable(device_text(device)) + '\n');
    print(fmt::format(
        "{}\nCompiled for {}; the cache had {} already.\n", totals_text(totals_of(job.kernels)),
        counted(count([](const KernelRow& row) { return row.record.cache == "miss"; }), "kernel"),
        with_commas(count([](const KernelRow& row) { return row.record.cache == "hit"; }))));
}

}  // namespace

int run_prepare(const PrepareOptions& options) {
    use_named_driver(options.input.driver, true);
    InspectionRequest request{.devices = options.devices,
                              .kernels = options.kernels,
                              .build_options = options.input.build_options,
                              .app = options.app,
                              .shard = parse_shard(options.shard),
                              .cores = options.jobs != 0
                                           ? options.jobs
                                           : static_cast<std::size_t>(count_cores().allowed)};
    // No program is kept waiting, so a search may take longer than in a run.
    FileInput input = options.input;
    input.config.assignments.insert(input.config.assignments.begin(),
                                    "rebuild.timeout_seconds=3600");
    std::vector<InputModule> modules = read_files(input);
    std::erase_if(modules, [](const InputModule& module) { return module.is_trial; });

    const Settings settings = Config::from_environment().resolve({}).settings;
    const std::string shared = options.cache.empty() ? "" : absolute_path(options.cache);
    std::optional<WorkFolder> work;
    request.cache_dir = shared.empty() ? own_cache(settings) : work.emplace(shared, options).path();
    request.assignments = {
        "dump.enabled=false",
        "cache.shared=" + config::to_toml(work ? std::vector{shared} : settings.cache.shared)};
    if (work) request.assignments.emplace_back("cache.max_size_mb=1048576");
    set_variable(environment::prepare_variable, "1");
    // A failure stands for the rest of its run, and a job's script may prepare twice.
    set_variable("ZESHIM_RUN_ID", temporary_name());

    std::optional<Inspection> inspection;
    try {
        inspection.emplace(modules, request);
    } catch (const DeathBySignal&) {
        if (work) work->publish_entries();
        say("interrupted; the builds so far are kept, and the same command goes on from there");
        throw;
    }
    if (work) {
        work->publish_entries();
    } else {
        warn_if_full(request.cache_dir, settings);
    }
    const Job job = inspection->job();
    if (job.kernels.empty() && !options.kernels.empty() && options.shard.empty() &&
        !inspection->failed())
        throw CommandError("no kernel matches the filters");
    summarise_preparation(job);
    print(work ? printable(fmt::format("Runs on that driver use it with cache.shared = [{}].",
                                       toml_string(shared))) +
                     '\n'
               : fmt::format("Your runs on that driver find it in {}.\n",
                             printable(request.cache_dir)));
    const bool is_partial = std::ranges::any_of(job.notes, [](const CountedNote& each) {
        return each.note.reason == engine::unprepared_note || each.note.reason == "no_worker" ||
               each.note.reason == "timed_out";
    });
    if (is_partial) say("some builds are missing; the same command tries them again");
    return inspection->failed() || is_partial ? exit_error : exit_success;
}

}  // namespace zeshim::cli
