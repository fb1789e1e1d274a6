#include "analysis/names.hpp"

#include <algorithm>
#include <map>

#include "base/demangle.hpp"
#include "base/short_name.hpp"
#include "policies/config/spelling.hpp"

namespace zeshim {
namespace {

std::string_view without_tag(std::string_view name) {
    const bool has_tag = name.size() > tag_digits && name[name.size() - tag_digits - 1] == '@';
    return has_tag ? name.substr(0, name.size() - tag_digits - 1) : name;
}

// A kernel has one name on all devices, where its id differs.
void add_tags(const std::vector<KernelRow*>& namesakes) {
    using Key = std::pair<std::string_view, std::string_view>;
    std::map<std::string_view, std::set<std::string_view>> modules_of_name;
    std::map<std::string_view, std::set<std::string_view>> names_in_module;
    std::map<std::pair<Key, std::uint32_t>, std::set<std::string_view>> ids;
    for (const KernelRow* row : namesakes) {
        const log::Kernel& record = row->record;
        modules_of_name[record.name].insert(record.module_hash);
        names_in_module[record.module_hash].insert(record.name);
        ids[{{record.name, record.module_hash}, record.device_id}].insert(record.kernel_id);
    }
    for (KernelRow* row : namesakes) {
        const log::Kernel& record = row->record;
        const bool has_variants =
            ids[{{record.name, record.module_hash}, record.device_id}].size() > 1;
        std::string tag;
        if (has_variants || modules_of_name[record.name].size() > 1) {
            const bool module_tells = !has_variants && !record.module_hash.empty() &&
                                      names_in_module[record.module_hash].size() == 1;
            tag = (module_tells ? record.module_hash : record.kernel_id).substr(0, tag_digits);
        } else if (modules_of_name.size() > 1) {
            tag = name_tag(record.name);
        }
        if (!tag.empty()) row->short_name += '@' + tag;
    }
}

}  // namespace

void name_kernels(std::vector<KernelRow>& rows) {
    std::map<std::string, std::vector<KernelRow*>> by_short_name;
    for (KernelRow& row : rows) {
        row.name = demangle(row.record.name);
        row.short_name = short_name(row.record.name);
        by_short_name[row.short_name].push_back(&row);
    }
    for (const auto& [name, namesakes] : by_short_name) {
        if (namesakes.size() > 1) add_tags(namesakes);
    }
}

bool is_named(const KernelRow& row, const std::vector<std::string>& globs) {
    return std::ranges::any_of(globs, [&](const std::string& glob) {
        const std::string plain(without_tag(row.short_name));
        // A tag holds in a report that needs none, too.
        const auto is_tagged = [&](const std::string& hash) {
            return glob == plain + '@' + hash.substr(0, tag_digits);
        };
        return matches_glob(glob, row.short_name) || matches_glob(glob, plain) ||
               matches_glob(glob, row.name) || matches_glob(glob, row.record.name) ||
               is_tagged(name_tag(row.record.name)) || is_tagged(row.record.module_hash) ||
               is_tagged(row.record.kernel_id);
    });
}

bool may_be_named(const std::string& mangled, const std::vector<std::string>& globs) {
    const KernelRow row{
        .record = {.name = mangled}, .name = demangle(mangled), .short_name = short_name(mangled)};
    return std::ranges::any_of(globs, [&](const std::string& glob) {
        return is_named(row, {glob, glob.substr(0, glob.rfind('@'))});
    });
}

}  // namespace zeshim
