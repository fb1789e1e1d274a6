#include "cli/output/cache_content.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>

#include "base/text.hpp"
#include "cli/output/terminal.hpp"
#include "policies/reason.hpp"

namespace zeshim::cli {
namespace {

std::string date_of(std::uint32_t day) {
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
    return fmt::format("{}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                       unsigned{date.day()});
}

}  // namespace

void CacheContent::add(const Hash& key, const std::optional<Bytes>& catalog_entry) {
    const auto entry = engine::decode_entry<engine::CatalogEntry>(catalog_entry);
    if (!entry) return;
    for (const engine::CatalogItem& item : entry->items) {
        const engine::BuildInputs& inputs = item.inputs;
        const std::string device = item.family + ' ' + inputs.model;
        const std::string kernel = Hash(key).add(inputs.source).add(inputs.options).hex();
        if (item.is_held) held_[{item.program, device, inputs.compiler}].insert(kernel);
        if (!item.miss) continue;
        Misses& misses = missed_[{item.program, device, enum_name(item.miss->cause)}];
        misses.kernels.insert(kernel);
        if (item.miss_day < misses.latest_day) continue;
        misses.latest_day = item.miss_day;
        misses.detail = item.miss->detail;
    }
}

std::string CacheContent::render() const {
    Table table({{"PROGRAM"}, {"DEVICE"}, {"KERNELS", Table::Align::right}, {"BUILT BY"}});
    for (const auto& [group, kernels] : held_)
        table.add({group[0], group[1], with_commas(kernels.size()), group[2]});
    std::string output = held_.empty() ? "" : '\n' + table.render();
    if (!missed_.empty()) output += "\nMisses\n";
    const std::size_t width = screen_width(STDOUT_FILENO);
    for (const auto& [group, misses] : missed_) {
        output +=
            wrapped(printable(fmt::format("{} on {}: {} for {}, last on {}", group[0], group[1],
                                          group[2], counted(misses.kernels.size(), "kernel"),
                                          date_of(misses.latest_day))),
                    "  ", width);
        output += wrapped(printable(misses.detail), "    ", width);
    }
    return output;
}

}  // namespace zeshim::cli
