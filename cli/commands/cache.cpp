#include "cli/commands/cache.hpp"

#include <fmt/core.h>

#include "base/disk_cache.hpp"
#include "cli/command.hpp"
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

void show(const std::string& dir) {
    const auto settings = Config::from_environment().resolve({}).settings.cache;
    const DiskCache::Usage usage = DiskCache(dir, 0).usage();
    print(fmt::format("Folder   {}\nEntries  {}\nSize     {} of at most {} MiB\n", printable(dir),
                      with_commas(usage.entries), size_of(usage.bytes),
                      with_commas(settings.max_size_mb)));
    if (!settings.enabled) print("The cache is off: cache.enabled = false.\n");
}

void clear(const std::string& dir) {
    const DiskCache::Usage removed = DiskCache(dir, 0).clear();
    print(fmt::format("Removed {} {} ({}) from {}\n", with_commas(removed.entries),
                      removed.entries == 1 ? "entry" : "entries", size_of(removed.bytes),
                      printable(dir)));
}

}  // namespace

int run_cache(const CacheOptions& options) {
    const std::string dir = environment::cache_dir();
    if (dir.empty()) throw CommandError("there is no cache folder: set HOME or ZESHIM_CACHE_DIR");
    (options.action == "clear" ? clear : show)(dir);
    return exit_success;
}

}  // namespace zeshim::cli
