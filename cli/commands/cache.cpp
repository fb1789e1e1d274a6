#include "cli/commands/cache.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "base/disk_cache.hpp"
#include "base/publishing.hpp"
#include "base/shared_cache.hpp"
#include "cli/command.hpp"
#include "cli/output/cache_content.hpp"
#include "cli/output/terminal.hpp"
#include "policies/config/config.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {
namespace {

constexpr std::uint64_t kibi = 1024;
constexpr std::uint64_t mebi = kibi * kibi;

std::string size_of(std::uint64_t bytes) {
    if (bytes < 10 * mebi) return with_commas(bytes / kibi) + " KiB";
    return with_commas(bytes / mebi) + " MiB";
}

void show_own(const std::string& dir, const Settings& settings) {
    const DiskCache cache(dir, 0);
    const DiskCache::Usage usage = cache.usage();
    print(fmt::format("Folder   {}\nEntries  {}\nSize     {} of at most {} MiB\n", printable(dir),
                      with_commas(usage.entries), size_of(usage.bytes),
                      with_commas(settings.cache.max_size_mb)));
    if (!settings.cache.enabled) print("The cache is off: cache.enabled = false.\n");
    CacheContent content;
    for (const Hash& key : cache.keys()) {
        if (engine::is_catalog_key(key)) content.add(key, cache.load(key));
    }
    print(content.render());
}

// Returns whether it has found no problem.
bool show_shared(const std::string& dir, bool reads_all) {
    const SharedCache cache(dir);
    const DiskCache::Usage usage = cache.usage();
    print(fmt::format("Shared   {}\nEntries  {}\nSize     {}\n", printable(dir),
                      with_commas(usage.entries), size_of(usage.bytes)));
    std::set<std::string> problems;
    for (const SharedCache::Trouble& trouble : cache.troubles()) problems.insert(trouble.detail);
    CacheContent content;
    for (const Pack& pack : cache.packs()) {
        const std::vector<PackRecord> records = pack.records();
        if (records.size() != pack.entry_count())
            problems.insert(pack.path() + " has a damaged index");
        for (const PackRecord& record : records) {
            try {
                if (engine::is_catalog_key(record.key)) {
                    content.add(record.key, pack.read(record));
                } else if (reads_all) {
                    pack.read(record);
                }
            } catch (const FormatError& error) {
                problems.insert(error.what());
            }
        }
    }
    for (const std::string& problem : problems)
        print(fmt::format("Problem  {}\n", printable(problem)));
    print(content.render());
    return problems.empty();
}

DiskCache::Usage clear_with_work(const std::string& dir) {
    const DiskCache::Usage removed = clear_shared(dir);
    for (const auto& entry : std::filesystem::directory_iterator(dir)) {
        if (entry.path().filename().string().starts_with(work_folder_prefix))
            std::filesystem::remove_all(entry);
    }
    return removed;
}

}  // namespace

int run_cache(const CacheOptions& options) {
    const bool is_shared = !options.cache.empty();
    const std::string dir = is_shared ? absolute_path(options.cache) : environment::cache_dir();
    if (dir.empty()) throw CommandError("there is no cache folder: set HOME or ZESHIM_CACHE_DIR");
    if (options.action == "clear") {
        const DiskCache::Usage removed =
            is_shared ? clear_with_work(dir) : DiskCache(dir, 0).clear();
        print(fmt::format("Removed {} {} ({}) from {}\n", with_commas(removed.entries),
                          removed.entries == 1 ? "entry" : "entries", size_of(removed.bytes),
                          printable(dir)));
        return exit_success;
    }
    if (is_shared) return show_shared(dir, true) ? exit_success : exit_violation;
    const Settings settings = Config::load(sources_for(options.config)).resolve({}).settings;
    show_own(dir, settings);
    for (const std::string& shared : settings.cache.shared) {
        print("\n");
        show_shared(shared, false);
    }
    return exit_success;
}

}  // namespace zeshim::cli
