#pragma once

#include <cstdlib>
#include <map>
#include <optional>
#include <string>

#include "policies/config/config.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::test {

inline Config parsed(std::string_view content) { return Config::parse(content, "/site/a.toml"); }

// Returns every key's value, in TOML.
inline std::map<std::string, std::string> values(const Config& config,
                                                 const Subject& subject = {}) {
    std::map<std::string, std::string> all;
    for (const auto& setting : config.explain(subject).settings) all[setting.key] = setting.value;
    return all;
}

// Sets environment variables until it goes out of scope. An empty variable counts as unset.
class ScopedEnvironment {
public:
    explicit ScopedEnvironment(const std::map<std::string, std::string>& variables) {
        for (const auto& [name, value] : variables) {
            saved_[name] = environment::variable(name.c_str());
            ::setenv(name.c_str(), value.c_str(), 1);
        }
    }
    ScopedEnvironment(const ScopedEnvironment&) = delete;
    ScopedEnvironment& operator=(const ScopedEnvironment&) = delete;
    ~ScopedEnvironment() {
        for (const auto& [name, value] : saved_) {
            value ? ::setenv(name.c_str(), value->c_str(), 1) : ::unsetenv(name.c_str());
        }
    }

private:
    std::map<std::string, std::optional<std::string>> saved_;
};

}  // namespace zeshim::test
