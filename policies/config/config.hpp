#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "policies/config/settings.hpp"
#include "policies/config/spelling.hpp"
#include "policies/device.hpp"

namespace zeshim {

inline constexpr std::size_t max_config_bytes = std::size_t{1} << 20;
inline constexpr std::size_t max_config_dots_per_line = 200;

// Stands in place of "file:line" for a value from ZESHIM_SET, which is how --set travels.
inline constexpr std::string_view assignment_origin = "--set";
inline constexpr std::string_view default_origin = "default";

// One line, ready to print: file, line, key, cause and the nearest valid spelling.
class ConfigError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// What rules are matched against. A rule that asks for something absent here does not match.
struct Subject {
    std::string app;
    const DeviceInfo* device = nullptr;
    std::string module_hash;
    // Mangled. One for a kernel; for a module all of its kernels, of which any may match.
    std::span<const std::string> kernels;
    std::span<const std::string> module_aliases;  // its hashes as a binary and as SPIR-V
    std::function<std::string(const std::string& kernel)> kernel_id;
    std::string script;  // that `app` runs, if it is Python
    std::function<std::optional<std::string>(const std::string& kernel)> place;
};

struct Resolution {
    Settings settings;
    std::vector<std::string> rules;      // "file:line" of those that matched, in order
    bool edited_by_kernel_rule = false;  // one that matched on a name edits options or replaces
};

// The layers, of which a later one wins. An empty path is no file.
struct ConfigSources {
    std::string site_file;
    std::string user_file;
    std::string file;
    std::vector<std::string> assignments;  // "key=value"

    // Leaves out a site's or user's file that is not at its default place.
    static ConfigSources from_environment();

    // The assignments as ZESHIM_SET takes them, with paths made absolute. Throws ConfigError.
    std::string assignments_variable() const;
};

// A resolution with its reasons, for people. Values are spelled in TOML.
struct Explanation {
    struct Setting {
        std::string key;
        std::string value;
        std::string origin;      // "file:line", "--set" or "default"
        std::string void_since;  // in a rule: the origin of a later layer's plain key that wins
    };
    struct Rule {
        std::string origin;
        std::string match;
        std::string unmet;  // the first key of `match` that does not hold; empty if all do
        std::vector<Setting> settings;
    };

    std::vector<Setting> settings;
    std::vector<Rule> rules;
};

// Within a layer, rules win over plain keys and later rules over earlier ones. Whatever a later
// layer sets, by rule or plain key, wins over all of an earlier layer.
class Config {
public:
    Config();  // the defaults

    // The site's file, the user's, ZESHIM_CONFIG, then ZESHIM_SET. Throws ConfigError.
    static Config from_environment();
    static Config load(const ConfigSources& sources);
    // One layer, as if read from the absolute `path`.
    static Config parse(std::string_view content, const std::string& path);

    // What stands in for a bad configuration: no policy acts, and the log is kept.
    static Config all_off();

    Resolution resolve(const Subject& subject) const;
    Explanation explain(const Subject& subject) const;
    std::vector<std::string> rule_origins() const;

    struct Replacement {
        std::string path;
        std::string origin;
    };
    std::vector<Replacement> replacement_files() const;

    // Whether any rule matches on kernel names, and any option that acts on a whole module is set.
    bool module_options_need_kernel_names() const;
    bool has_module_rules() const;
    // Whether the option differs from its default for anything at all.
    bool may_change(std::string_view key) const;

private:
    struct Layers;
    explicit Config(Layers layers);

    std::shared_ptr<const Layers> layers_;
};

}  // namespace zeshim
