#include "policies/config/config.hpp"

#include "tests/fuzz/target.hpp"

namespace zeshim::fuzz {
namespace {

void use(const Config& config) {
    const DeviceInfo device{"bmg", "Intel(R) Arc(TM)", 0xe20b, 0, "1.6.33578"};
    const std::string kernel = "_ZTSN2ml9attentionE";
    const Subject subject{"python3", &device, "3f9a1c0b7d2e4a65", {&kernel, 1}};
    config.resolve(subject);

    std::string shown;
    for (const Explanation::Setting& setting : config.explain({}).settings) {
        shown += setting.key + " = " + setting.value + '\n';
    }
    try {
        Config::parse(shown, "/shown.toml");
    } catch (const ConfigError& error) {
        require(std::string_view(error.what()).find("dots") != std::string_view::npos,
                "values are shown as valid TOML");
    }
}

void attempt(const auto& load) {
    try {
        use(load());
    } catch (const ConfigError& error) {
        const std::string_view message = error.what();
        require(message.find_first_of("\n\r\x1b") == std::string_view::npos,
                "an error is one line");
    }
}

}  // namespace

void exercise(ByteView input) {
    const std::string_view chars = as_text(input);
    attempt([&] { return Config::parse(chars, "/site/zeshim.toml"); });
    const std::string first_line(chars.substr(0, chars.find('\n')));
    attempt([&] { return Config::load({.assignments = {first_line}}); });
}

}  // namespace zeshim::fuzz
