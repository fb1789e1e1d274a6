#include "cli/output/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <charconv>
#include <cstdio>

#include "base/file.hpp"
#include "base/utf8.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {
namespace {

constexpr std::string_view column_gap = "  ";

bool steers_terminal(const utf8::Character& character) {
    const char32_t code = character.code;
    return character.is_control() || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

// The length of the first character if it is well formed and harmless, otherwise 0.
std::size_t harmless_length(std::string_view rest) {
    const auto first = utf8::first_character(rest);
    return first && !steers_terminal(*first) ? first->length : 0;
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::size_t width_of(std::string_view shown) {
    return shown.size() -
           static_cast<std::size_t>(std::ranges::count_if(shown, utf8::is_continuation));
}

std::size_t offset_of_character(std::string_view shown, std::size_t index) {
    for (std::size_t offset = 0; offset < shown.size(); ++offset) {
        if (!utf8::is_continuation(shown[offset]) && index-- == 0) return offset;
    }
    return shown.size();
}

}  // namespace

std::string printable(std::string_view raw) {
    std::string shown;
    while (!raw.empty()) {
        const std::size_t length = harmless_length(raw);
        if (length == 0) shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(raw.front()));
        shown += raw.substr(0, length);
        raw.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return shown;
}

std::string shortened(std::string_view shown, std::size_t width, Cut cut) {
    constexpr std::string_view gap = "...";
    const std::size_t full = width_of(shown);
    if (full <= width || width <= gap.size()) return std::string(shown);
    std::size_t tail = cut == Cut::end ? 0 : width - gap.size();
    if (cut == Cut::middle) tail /= 2;
    const std::size_t head = width - gap.size() - tail;
    std::size_t head_end = offset_of_character(shown, head);
    std::size_t tail_start = offset_of_character(shown, full - tail);
    // The rest of a number would read as another number.
    const auto splits_number = [&](std::size_t at) {
        return at > 0 && at < shown.size() && is_digit(shown[at - 1]) && is_digit(shown[at]);
    };
    while (splits_number(head_end)) --head_end;
    while (splits_number(tail_start)) ++tail_start;
    return fmt::format("{}{}{}", shown.substr(0, head_end), gap, shown.substr(tail_start));
}

std::string wrapped(std::string_view shown, std::string_view indent, std::size_t width) {
    std::string lines;
    std::string start(indent);
    while (width > start.size()) {
        const std::size_t end = offset_of_character(shown, width - start.size());
        if (end == shown.size()) break;
        std::size_t space = shown.rfind(' ', end);
        if (space == shown.npos) space = shown.find(' ', end);
        if (space == shown.npos) break;
        lines += fmt::format("{}{}\n", start, shown.substr(0, space));
        shown.remove_prefix(space + 1);
        start = fmt::format("{}  ", indent);
    }
    return fmt::format("{}{}{}\n", lines, start, shown);
}

std::size_t screen_width(int descriptor) {
    winsize size{};
    ::ioctl(descriptor, TIOCGWINSZ, &size);
    const std::string columns = environment::variable("COLUMNS").value_or("");
    std::from_chars(columns.data(), columns.data() + columns.size(), size.ws_col);
    return size.ws_col;
}

void print(std::string_view output) {
    if (std::fwrite(output.data(), 1, output.size(), stdout) != output.size() ||
        std::fflush(stdout) != 0) {
        throw_errno("write", "the output");
    }
}

void print_to_stderr(std::string_view output) {
    static_cast<void>(std::fwrite(output.data(), 1, output.size(), stderr));
}

void save(const std::string& path, std::string_view output) {
    if (path.empty()) return print(output);
    std::FILE* const file = std::fopen(path.c_str(), "we");
    if (file == nullptr) throw_errno("write", path);
    const bool written = std::fwrite(output.data(), 1, output.size(), file) == output.size();
    if (std::fclose(file) != 0 || !written) throw_errno("write", path);
}

void say(std::string_view message) {
    print_to_stderr(fmt::format("zeshim: {}\n", printable(message)));
}

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

void Table::add(std::vector<std::string> cells) {
    cells.resize(columns_.size());
    for (std::string& cell : cells) cell = printable(cell);
    rows_.push_back(std::move(cells));
}

std::vector<std::size_t> Table::widths() const {
    std::vector<std::size_t> all;
    for (const Column& column : columns_) {
        std::size_t width = 0;
        for (const auto& row : rows_) width = std::max(width, width_of(row[all.size()]));
        all.push_back(width == 0 ? 0 : std::max(width, column.title.size()));
    }
    return all;
}

void Table::fit(std::size_t most, const std::vector<Concession>& concessions) {
    if (most == 0) return;
    const std::vector<std::size_t> whole = widths();
    std::vector<std::size_t> allowed = whole;
    const auto used = [&] {
        std::size_t sum = 0;
        for (const std::size_t width : allowed) sum += width == 0 ? 0 : width + column_gap.size();
        return sum - std::min(sum, column_gap.size());
    };
    std::vector<std::pair<std::size_t, Cut>> made;
    for (const auto& [title, least, cut] : concessions) {
        const std::size_t index =
            std::ranges::find(columns_, title, &Column::title) - columns_.begin();
        if (used() <= most || index == columns_.size()) continue;
        allowed[index] = std::min(allowed[index], least == 0 ? 0 : std::max(least, title.size()));
        made.emplace(made.begin(), index, cut);
    }
    // What the last concession has saved too much goes back to the columns that were cut.
    for (const auto& [index, cut] : made) {
        if (allowed[index] > 0)
            allowed[index] = std::min(whole[index], allowed[index] + most - std::min(most, used()));
        for (auto& row : rows_)
            row[index] = allowed[index] == 0 ? "" : shortened(row[index], allowed[index], cut);
    }
}

std::string Table::render(std::string_view indent) const {
    if (rows_.empty()) return {};
    const std::vector<std::size_t> widths = this->widths();
    std::vector<std::string> titles;
    for (const Column& column : columns_) titles.push_back(column.title);

    std::string output;
    const auto write = [&](const std::vector<std::string>& cells) {
        std::string line(indent);
        for (std::size_t i = 0; i < cells.size(); ++i) {
            if (widths[i] == 0) continue;
            const std::string padding(widths[i] - width_of(cells[i]), ' ');
            line += columns_[i].align == Align::right ? padding + cells[i] : cells[i] + padding;
            line += column_gap;
        }
        line.erase(line.find_last_not_of(' ') + 1);
        if (!line.empty()) output += line + '\n';
    };
    write(titles);
    for (const auto& row : rows_) write(row);
    return output;
}

}  // namespace zeshim::cli
