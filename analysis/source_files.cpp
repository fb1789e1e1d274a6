#include "analysis/source_files.hpp"

#include <algorithm>
#include <filesystem>

#include "base/file.hpp"

namespace zeshim {
namespace {

constexpr std::size_t max_source_bytes = std::size_t{64} << 20;
constexpr std::size_t longest_line = 200;

std::vector<std::string> lines_in(const std::string& path) try {
    // A binary can name any file, and a pipe or a device would not end.
    if (!std::filesystem::is_regular_file(path)) return {};
    const Bytes content = read_file(path, max_source_bytes);
    std::string_view rest = as_text(content);
    if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
    std::vector<std::string> lines;
    while (!rest.empty()) {
        std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        std::string& shown = lines.emplace_back();
        for (const char letter :
             line.substr(0, std::min(line.find_last_not_of(" \t\r") + 1, longest_line))) {
            letter == '\t' ? shown.append(4, ' ') : shown.append(1, letter);
        }
    }
    return lines;
} catch (const std::runtime_error&) {
    return {};
}

}  // namespace

std::optional<std::string> SourceFiles::line(const std::string& path, std::uint32_t number) {
    auto file = files_.find(path);
    if (file == files_.end()) file = files_.emplace(path, lines_in(path)).first;
    if (number == 0 || number > file->second.size()) return std::nullopt;
    return file->second[number - 1];
}

std::string shown_path(const std::string& path) {
    std::error_code ignored;
    const std::string here = std::filesystem::current_path(ignored).string() + '/';
    return here.size() > 2 && path.starts_with(here) ? path.substr(here.size()) : path;
}

}  // namespace zeshim
