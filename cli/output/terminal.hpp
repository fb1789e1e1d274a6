#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace zeshim::cli {

// Users' text with all that a terminal would act on (control characters, bidirectional overrides,
// invalid UTF-8) spelled as \xNN.
std::string printable(std::string_view raw);

enum class Cut : std::uint8_t { start, middle, end };

// At most `width` characters of printable text, with "..." where it was cut.
std::string shortened(std::string_view shown, std::size_t width, Cut cut = Cut::middle);

// Printable text as indented lines of at most `width` characters, broken at spaces. 0 is no limit.
std::string wrapped(std::string_view shown, std::string_view indent, std::size_t width);

// COLUMNS, else the width of the terminal that is open as `descriptor`, else 0.
std::size_t screen_width(int descriptor);

// Both write their text as it is. `print` throws if stdout cannot take it.
void print(std::string_view output);
void print_to_stderr(std::string_view output);
// Replaces a file of the user's, as a shell's `>` would. With no path it prints.
void save(const std::string& path, std::string_view output);
// "zeshim: MESSAGE" on stderr, made printable.
void say(std::string_view message);

// Aligned columns. Cells are made printable.
class Table {
public:
    enum class Align : std::uint8_t { left, right };
    struct Column {
        std::string title;
        Align align = Align::left;
    };

    explicit Table(std::vector<Column> columns);
    void add(std::vector<std::string> cells);
    // Leaves out each column whose cells are all empty.
    std::string render(std::string_view indent = "") const;

    // One way to save room: a column is cut to `least` characters, or with 0 it is left out.
    struct Concession {
        std::string_view title;
        std::size_t least = 0;
        Cut cut = Cut::middle;
    };

    // Narrows the table to `most` characters, unless that is 0. It makes the concessions in their
    // order, and no more of them than it must.
    void fit(std::size_t most, const std::vector<Concession>& concessions);

private:
    std::vector<std::size_t> widths() const;

    std::vector<Column> columns_;
    std::vector<std::vector<std::string>> rows_;
};

}  // namespace zeshim::cli
