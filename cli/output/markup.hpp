#pragma once

#include <fmt/core.h>

#include "cli/output/prose.hpp"
#include "cli/output/terminal.hpp"

// These functions make pieces of HTML, and escape the text that they are given.
namespace zeshim::cli {

inline std::string escaped(std::string_view raw) {
    std::string markup;
    for (const char letter : printable(raw)) {
        const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
        markup += special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
    }
    return markup;
}

inline std::string element(std::string_view tag, std::string_view raw) {
    return fmt::format("<{0}>{1}</{0}>\n", tag, escaped(raw));
}

inline std::string colour_key(std::string_view kind, std::string_view meaning) {
    return fmt::format(R"(<span><i class="{}"></i>{}</span>)", kind, escaped(meaning));
}

inline std::string item_markup(const Section::Item& item) {
    std::string markup = element(item.lines.empty() ? "dd" : "dt", item.heading);
    for (const std::string& line : item.lines) markup += element("dd", line);
    if (item.code.empty()) return markup;
    markup += "<dd class=\"code\"><pre>";
    for (const std::string& line : item.code) markup += escaped(line) + '\n';
    return markup + "</pre></dd>\n";
}

}  // namespace zeshim::cli
