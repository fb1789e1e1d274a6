#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace zeshim::cli {

// Returns a user's text with everything that a terminal would act on (control characters,
// bidirectional overrides, invalid UTF-8) spelled as \xNN.
std::string printable(std::string_view raw);

enum class Cut : std::uint8_t { start, middle, end };

// Cuts printable text to at most `width` characters, with "..." at the cut.
std::string shortened(std::string_view shown, std::size_t width, Cut cut = Cut::middle);

// Breaks printable text at spaces into indented lines of at most `width` characters. A width of 0
// means no limit.
std::string wrapped(std::string_view shown, std::string_view indent, std::size_t width);

// Returns COLUMNS, or else the width of the terminal that is open as `descriptor`, or else 0.
std::size_t screen_width(int descriptor);

// Both functions write their text unchanged. `print` throws if the write to stdout fails.
void print(std::string_view output);
void print_to_stderr(std::string_view output);
// Replaces a file of the user's, as a shell's `>` would. Prints to stdout if `path` is empty.
void save(const std::string& path, std::string_view output);
// Writes "zeshim: MESSAGE" to stderr, with the message made printable.
void say(std::string_view message);

// A table of aligned columns, whose cells are made printable.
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

    // One way to save room: the column is cut to `least` characters, or left out if `least` is 0.
    struct Concession {
        std::string_view title;
        std::size_t least = 0;
        Cut cut = Cut::middle;
    };

    // Narrows the table to `most` characters, unless `most` is 0. Makes the concessions in their
    // order, and only as many as are needed.
    void fit(std::size_t most, const std::vector<Concession>& concessions);

private:
    std::vector<std::size_t> widths() const;

    std::vector<Column> columns_;
    std::vector<std::vector<std::string>> rows_;
};

}  // namespace zeshim::cli
