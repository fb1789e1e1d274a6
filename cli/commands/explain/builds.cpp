#include "cli/commands/explain/builds.hpp"

#include <fmt/core.h>

#include <map>
#include <system_error>

#include "base/clock.hpp"
#include "cli/process/installation.hpp"
#include "engine/kept_builds.hpp"

namespace zeshim::cli {
namespace {

constexpr std::size_t batch_code_bytes = std::size_t{2} << 20;
constexpr double reading_limit_ms = 600e3;

DiskCache open_for_reading(const std::string& cache_dir) { return {cache_dir, 0}; }

struct Wanted {
    const KernelRow* row;
    Builds* builds;
    std::optional<Profile> Builds::*side;
    std::optional<offline::DebugInfo> debug;
};

// Kernels that one worker reads together.
class ReadingBatch {
public:
    explicit ReadingBatch(Text text)
        : job_{.depth = text == Text::included ? engine::Depth::text : engine::Depth::profile} {}

    void add(const engine::DecoderSetup& setup, engine::KernelCode kernel, Wanted wanted) {
        if (setup != setup_ || bytes_ > batch_code_bytes) read();
        setup_ = setup;
        bytes_ += kernel.code.bytes.size();
        job_.kernels.push_back(std::move(kernel));
        wanted_.push_back(std::move(wanted));
    }

    void read() {
        if (wanted_.empty()) return;
        engine::ReadingResult result = ask_worker();
        for (std::size_t i = 0; i < wanted_.size(); ++i) {
            Wanted& wanted = wanted_[i];
            if (engine::Reading& reading = result.kernels.at(i); reading.listing) {
                (wanted.builds->*wanted.side)
                    .emplace(std::move(*reading.listing), std::move(wanted.debug));
            } else {
                wanted.builds->problem = fmt::format(
                    "Its machine code cannot be read ({}). That takes the compiler's libiga, on a "
                    "machine like the one that ran the program.",
                    reading.failure);
            }
        }
        job_.kernels.clear();
        wanted_.clear();
        bytes_ = 0;
    }

private:
    engine::ReadingResult ask_worker() {
        if (setup_.library.empty())
            return engine::ReadingResult::failed(
                job_, {ReasonCode::unreadable, "the run found no libiga"});
        job_.decoder = setup_.library;
        HiddenCommand command{setup_.launcher};
        command.arguments.push_back(engine::worker_path(find_library()));
        try {
            return engine::WorkerProcess([&](const engine::Job&) { return command; }, "")
                .read(job_, {milliseconds() + reading_limit_ms});
        } catch (const engine::NoWorker& error) {
            return engine::ReadingResult::failed(job_, {ReasonCode::no_worker, error.what()});
        }
    }

    engine::DecoderSetup setup_;
    engine::ReadingJob job_;
    std::vector<Wanted> wanted_;
    std::size_t bytes_ = 0;
};

std::optional<engine::DecoderSetup> setup_of(const log::Kernel& record,
                                             const std::string& cache_dir) {
    if (cache_dir.empty()) return std::nullopt;
    return engine::load_decoder_setup(open_for_reading(cache_dir), record.driver_version);
}

void add_binary(const std::string& hash, std::vector<Wanted>& kernels, const std::string& cache_dir,
                ReadingBatch& batch) {
    const std::optional<Bytes> binary =
        load_kept_binary(cache_dir, kernels.front().row->record, hash);
    const offline::DebugReader debug(binary ? ByteView(*binary) : ByteView());
    auto records = native::kernels_by_name(binary ? ByteView(*binary) : ByteView());
    for (Wanted& wanted : kernels) {
        const log::Kernel& record = wanted.row->record;
        const auto setup = binary ? setup_of(record, cache_dir) : std::nullopt;
        if (!setup) {
            wanted.builds->problem = fmt::format(
                "Its code is not in the cache, {}. Run the program under zeshim once more, with "
                "cache.enabled and room "
                "under cache.max_size_mb, or name its file: zeshim explain KERNEL FILE --device {}",
                cache_dir, record.device);
        } else if (auto code = native::machine_code(*binary, record.name)) {
            wanted.debug = debug.read(record.name);
            const machine::MemoryUse use = engine::memory_use_of(records[record.name]);
            batch.add(*setup, {std::move(*code), use}, std::move(wanted));
        } else {
            wanted.builds->problem = "Its machine code was not found in the native binary.";
        }
    }
}

}  // namespace

std::optional<Bytes> load_kept_binary(const std::string& cache_dir, const log::Kernel& record,
                                      const std::optional<std::string>& hash) {
    const std::optional<Hash> key = Hash::from_hex(hash.value_or(""));
    if (!key) return std::nullopt;
    std::optional<Bytes> binary =
        cache_dir.empty() ? std::nullopt : open_for_reading(cache_dir).load(*key);
    if (binary || !record.shared_cache) return binary;
    std::optional<SharedCache::Trouble> ignored;
    SharedCache(*record.shared_cache)
        .find(
            *key, [&](Bytes found) { return (binary = std::move(found)).has_value(); }, ignored);
    return binary;
}

std::vector<Builds> load_builds(std::span<const KernelRow> rows, const std::string& cache_dir,
                                Text text) {
    std::vector<Builds> all(rows.size());
    std::map<std::string, std::vector<Wanted>> by_binary;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const log::Kernel& record = rows[i].record;
        if (record.before_binary)
            by_binary[*record.before_binary].push_back({&rows[i], &all[i], &Builds::before});
        if (record.after_binary)
            by_binary[*record.after_binary].push_back({&rows[i], &all[i], &Builds::after});
        if (record.before_binary || record.after_binary) continue;
        all[i].problem =
            "The log does not name its code. For a healthy kernel it does so only on "
            "request: zeshim run --pressure -- APP";
    }
    ReadingBatch batch(text);
    for (auto& [hash, kernels] : by_binary) {
        try {
            add_binary(hash, kernels, cache_dir, batch);
        } catch (const std::system_error& error) {
            for (const Wanted& wanted : kernels) wanted.builds->problem = error.what();
        }
    }
    batch.read();
    return all;
}

}  // namespace zeshim::cli
