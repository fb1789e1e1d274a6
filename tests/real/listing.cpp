#include "tests/real/listing.hpp"

#include <algorithm>
#include <map>

#include "tests/support/files.hpp"

namespace zeshim::test {
namespace {

bool is_label(const std::string& line) { return line.ends_with(':') && !contains(line, " "); }

std::vector<bool> lines_in_loops(const std::vector<std::string>& listing) {
    std::map<std::string, std::size_t> labels;
    std::vector<bool> in_loop(listing.size());
    for (std::size_t i = 0; i < listing.size(); ++i) {
        const std::string code = listing[i].substr(0, listing[i].find("//")) + ' ';
        if (is_label(listing[i])) labels[listing[i].substr(0, listing[i].size() - 1)] = i;
        if (!contains(code, "jmpi") && !contains(code, "goto") && !contains(code, "while"))
            continue;
        for (const auto& [label, line] : labels) {
            if (!contains(code, ' ' + label + ' ')) continue;
            for (std::size_t each = line; each <= i; ++each) in_loop[each] = true;
        }
    }
    return in_loop;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Listed& listed) {
    return out << listed.instructions << " instructions, " << listed.stores << " stores, "
               << listed.loads << " loads, " << listed.in_loops << " in loops";
}

Listed read_listing(const std::vector<std::string>& listing,
                    ListedAccess (*classify)(const std::string&)) {
    const std::vector<bool> in_loop = lines_in_loops(listing);
    Listed listed;
    for (std::size_t i = 0; i < listing.size(); ++i) {
        const std::string& line = listing[i];
        if (line.starts_with("//.instCount ")) listed.instructions = std::stoul(line.substr(13));
        const ListedAccess access = classify(line);
        if (access == ListedAccess::none) continue;
        ++(access == ListedAccess::store ? listed.stores : listed.loads);
        listed.in_loops += in_loop[i] ? 1 : 0;
    }
    return listed;
}

std::vector<std::vector<std::string>> compiler_listings(const std::string& folder,
                                                        const std::string& kernel) {
    std::vector<std::vector<std::string>> found;
    for (const std::string& path : list_files(folder)) {
        if (!path.ends_with(".asm")) continue;
        std::vector<std::string> listing = lines(read_file(path));
        if (std::ranges::count(listing, "//.kernel " + kernel) != 0)
            found.push_back(std::move(listing));
    }
    return found;
}

}  // namespace zeshim::test
