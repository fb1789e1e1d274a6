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

// Replaces "file:line" as the origin of a value from ZESHIM_SET, the variable that carries --set.
inline constexpr std::string_view assignment_origin = "--set";
inline constexpr std::string_view default_origin = "default";

// The message is one printable line: file, line, key, cause and the nearest valid spelling.
class ConfigError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// What rules are matched against. A rule that asks for something absent here does not match.
struct Subject {
    std::string app;
    const DeviceInfo* device = nullptr;
    std::string module_hash;
    // One kernel's mangled name, or those of all kernels in a module, of which any may match.
    std::span<const std::string> kernels;
    std::span<const std::string> module_aliases;  // the module's hashes as a binary and as SPIR-V
    std::function<std::string(const std::string& kernel)> kernel_id;
    std::string script;  // what `app` runs, if `app` is Python
    std::function<std::optional<std::string>(const std::string& kernel)> place;
};

struct Resolution {
    Settings settings;
    std::vector<std::string> rules;  // "file:line" of each rule that matched, in order
    // A rule that matched on a kernel's name edits the module's options or replaces its code.
    bool edited_by_kernel_rule = false;
};

// The configuration's layers, of which a later one wins. An empty path means no file.
struct ConfigSources {
    std::string site_file;
    std::string user_file;
    std::string file;
    std::vector<std::string> assignments;  // "key=value"

    // Leaves out a site's or user's file that is not at its default place.
    static ConfigSources from_environment();

    // Returns the assignments as a value for ZESHIM_SET, with absolute paths. Throws ConfigError.
    std::string assignments_variable() const;
};

// A resolution with its reasons, for people. Values are spelled in TOML.
struct Explanation {
    struct Setting {
        std::string key;
        std::string value;
        std::string origin;  // "file:line", "--set" or "default"
        // For a setting in a rule, the origin of a later layer's plain key that overrides it.
        std::string void_since;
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

    // Loads the site's file, the user's, ZESHIM_CONFIG, then ZESHIM_SET. Throws ConfigError.
    static Config from_environment();
    static Config load(const ConfigSources& sources);
    // Parses one layer, as if it were read from the absolute `path`.
    static Config parse(std::string_view content, const std::string& path);

    // Returns the stand-in for a bad configuration: no policy acts, and the log is kept.
    static Config all_off();

    Resolution resolve(const Subject& subject) const;
    Explanation explain(const Subject& subject) const;
    std::vector<std::string> rule_origins() const;

    struct Replacement {
        std::string path;
        std::string origin;
    };
    std::vector<Replacement> replacement_files() const;

    // Returns whether any rule matches on kernel names, and any module-wide option is set.
    bool module_options_need_kernel_names() const;
    bool has_module_rules() const;
    // Returns whether the option may differ from its default for any subject.
    bool may_change(std::string_view key) const;

private:
    struct Layers;
    explicit Config(Layers layers);

    std::shared_ptr<const Layers> layers_;
};

}  // namespace zeshim
