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

// At most `width` characters of printable text, with "..." in place of its middle.
std::string shortened(std::string_view shown, std::size_t width);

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

    // Narrows the table to `most` characters, as far as it can: by shortening the cells of the
    // column `cut`, and by leaving out the `optional` columns, in their order.
    void fit(std::size_t most, std::string_view cut, const std::vector<std::string_view>& optional);

private:
    std::vector<std::size_t> widths() const;

    std::vector<Column> columns_;
    std::vector<std::vector<std::string>> rows_;
};

}  // namespace zeshim::cli
