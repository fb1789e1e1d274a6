#include "analysis/names.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/differences.hpp"
#include "base/demangle.hpp"
#include "base/launched_code.hpp"
#include "base/short_name.hpp"
#include "policies/config/spelling.hpp"

namespace zeshim {
namespace {

std::string_view without_tag(std::string_view name) {
    const bool has_tag = name.size() > tag_digits && name[name.size() - tag_digits - 1] == '@';
    return has_tag ? name.substr(0, name.size() - tag_digits - 1) : name;
}

// By its mangled, demangled or short name, with or without the tag.
bool is_named(const KernelRow& row, const std::string& glob) {
    const log::Kernel& record = row.record;
    if (matches_glob(glob, row.short_name) || matches_glob(glob, row.name) ||
        matches_glob(glob, record.name))
        return true;
    std::vector<std::string> names = short_names(record.name, record.place);
    names.emplace_back(without_tag(row.short_name));
    return std::ranges::any_of(names, [&](const std::string& name) {
        // A tag holds in a report that needs none, too.
        return matches_glob(glob, name) || has_name_tag(glob, name, record.name) ||
               has_hash_tag(glob, name, record.module_hash) ||
               has_hash_tag(glob, name, record.kernel_id);
    });
}

bool bears_hash(const KernelRow& row, std::string_view hash) {
    const log::Kernel& record = row.record;
    return record.kernel_id.starts_with(hash) || record.module_hash.starts_with(hash) ||
           name_tag(record.name) == hash;
}

// A kernel has one name on all devices, where its id differs. Returns the rows that are told apart
// by their long names.
std::vector<KernelRow*> add_tags(const std::vector<KernelRow*>& namesakes) {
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
    std::vector<KernelRow*> told_by_name;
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
            told_by_name.push_back(row);
        }
        if (!tag.empty()) row->short_name += '@' + tag;
    }
    return told_by_name;
}

// The first arguments have not told these instances of one template apart, so others take their
// place: "Attention<..1,half,128>@a1b2c3".
void show_differences(const std::vector<KernelRow*>& instances) {
    constexpr std::size_t room = 60;
    std::vector<std::string_view> names;
    for (const KernelRow* row : instances) {
        const std::string_view launched = launched_code(row->name).name;
        names.push_back(launched.empty() ? std::string_view(row->name) : launched);
    }
    const auto arguments = telling_arguments(names);
    for (std::size_t i = 0; i < instances.size(); ++i) {
        std::string& name = instances[i]->short_name;
        std::string shown = std::string(stem_of(name)) + "<..";
        const std::size_t last_bracket = name.rfind('>');
        const std::string ending =
            name.substr(last_bracket == name.npos ? stem_of(name).size() : last_bracket + 1);
        for (const std::string_view word : arguments[i]) {
            if (shown.size() + word.size() > room) break;
            shown.append(word) += ',';
        }
        if (shown.ends_with(',')) name = shown.replace(shown.size() - 1, 1, ">") + ending;
    }
}

}  // namespace

void name_kernels(std::vector<KernelRow>& rows) {
    std::map<std::string, std::vector<KernelRow*>> by_short_name;
    for (KernelRow& row : rows) {
        row.name = demangle(row.record.name);
        row.short_name = short_name(row.record.name, row.name, row.record.place);
        by_short_name[row.short_name].push_back(&row);
    }
    std::map<std::string_view, std::vector<KernelRow*>> by_template;
    for (const auto& [name, namesakes] : by_short_name) {
        if (namesakes.size() == 1) continue;
        for (KernelRow* row : add_tags(namesakes)) by_template[stem_of(name)].push_back(row);
    }
    for (const auto& [stem, instances] : by_template) show_differences(instances);
}

Picked pick_kernels(std::span<const KernelRow> rows, const std::string& pattern) {
    Picked picked;
    const auto pick = [&](const auto& is_meant) {
        for (const KernelRow& row : rows) {
            if (is_meant(row)) picked.rows.push_back(&row);
        }
        return !picked.rows.empty();
    };
    if (pick([&](const KernelRow& row) { return is_named(row, pattern); })) return picked;
    if (pattern.empty() || glob_literal(pattern) != pattern) return picked;
    const std::string part = config::lowered(pattern);
    if (is_hash(part) && pick([&](const KernelRow& row) { return bears_hash(row, part); }))
        return picked;
    const auto has_part_in = [&](std::string KernelRow::*name) {
        return [&part, name](const KernelRow& row) {
            return config::lowered(row.*name).find(part) != std::string::npos;
        };
    };
    if (!pick(has_part_in(&KernelRow::short_name))) pick(has_part_in(&KernelRow::name));
    picked.is_by_part = !picked.rows.empty();
    return picked;
}

std::vector<std::string> Picked::short_names() const {
    std::set<std::string> names;
    for (const KernelRow* row : rows) names.insert(row->short_name);
    return {names.begin(), names.end()};
}

KernelRow row_of_name(const std::string& mangled) {
    KernelRow row{.record = {.name = mangled}, .name = demangle(mangled)};
    row.short_name = short_name(mangled, row.name, {});
    return row;
}

bool may_be_named(const std::string& mangled, const std::vector<std::string>& globs) {
    const KernelRow row = row_of_name(mangled);
    return std::ranges::any_of(globs, [&](const std::string& glob) {
        return is_named(row, glob) || is_named(row, glob.substr(0, glob.rfind('@')));
    });
}

bool is_hash(std::string_view text) {
    return text.size() >= tag_digits && text.find_first_not_of("0123456789abcdef") == text.npos;
}

}  // namespace zeshim
