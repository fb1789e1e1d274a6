#pragma once

#include "engine/module.hpp"

namespace zeshim::engine {

// What the rules ask of a whole module before its driver sees it.
class ModuleRules {
public:
    struct Edit {
        ModuleSource source;
        bool replaces_code = false;
        bool changes_options = false;
    };

    explicit ModuleRules(Module& module);

    // Returns false if no dump is asked for, or if the module has no form yet that a dump can hold.
    bool dump();

    // Returns nothing if the rules leave the module as it is.
    std::optional<Edit> edit();

    // Takes an edit that did build as the module's source from now on. Returns the application's
    // own source, with empty code where the code is unchanged.
    ModuleSource accept(Edit edit);
    void note_rejected(const Edit& edit, const Failure& why) const;

private:
    std::vector<std::string> names_for_rules() const;
    std::optional<std::string> observed_kernel() const;
    std::optional<ModuleSource> replacement() const;
    void note(const char* level, const std::string& reason, const std::string& detail,
              std::optional<std::uint32_t> error_code = std::nullopt) const;

    Module& module_;
    Resolution policy_;
};

}  // namespace zeshim::engine
