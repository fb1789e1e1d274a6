#pragma once

#include <memory>
#include <unordered_map>

#include "base/handle_map.hpp"
#include "formats/log/records.hpp"
#include "formats/program.hpp"
#include "policies/config.hpp"
#include "shim/driver/built_module.hpp"
#include "shim/driver/module_build.hpp"

namespace zeshim {

// What is known and decided about one kernel of a module.
struct Decision {
    KernelCase kernel;
    std::vector<std::string> rules;
    std::uint32_t argument_count = 0;
    bool spill_rounded = false;
    bool studied = false;  // its SPIR-V has been looked at
    bool whole_module = false;

    std::shared_ptr<Sibling> sibling;  // the module with the best trial's build
    std::optional<std::string> cache;  // "hit" or "miss"
    double earlier_cost_ms = 0;        // spent on it inside zeModuleCreate

    bool enforced() const { return kernel.settings.mode == Mode::enforce; }
};

// One module of the application's. Its kernels keep this alive, but not its contents.
// Once it is in `modules`, all but the atomic and constant members need `lock`.
class ModuleState {
public:
    ModuleState(const Api& route, ze_context_handle_t owner, Device& target, Request request);

    // Indexed at the first call. Null, with `obstacle` set, if there is no SPIR-V to read.
    const Program* program();
    // Most modules never need the index again, and it is as large as the input.
    void drop_index() { program_.reset(); }
    // `same_code` spares keeping the application's own a second time.
    void replace_source(ModuleSource edited, bool same_code);
    // What the application would have got without the shim, or null if that is the handle's own.
    const Bytes* application_binary();

    // Of the binary that the driver made or loaded. Empty if the driver does not give it.
    std::optional<Hash> binary_hash();

    Resolution resolve(std::span<const std::string> names) const;
    Decision open_decision(const std::string& name, const Measurement& measured) const;
    // Adds what the module and its SPIR-V say about a kernel that needs attention.
    void study(Decision& decision);
    // For a native binary: why its SPIR-V may not be the source of this kernel.
    std::optional<Reason> why_not_its_source(const std::string& name);

    Build build(const ModuleSource& what, BuildLog log = BuildLog::unwanted) const;
    // Throws DriverError.
    std::shared_ptr<Sibling> build_sibling(const ModuleSource& what) const;

    // The kinds and sizes of a kernel's arguments, from the SPIR-V or else the native binary.
    std::optional<Signature> signature(const std::string& name, std::uint32_t argument_count);

    void note(log::Note record) const;

    // The host has taken the address of this variable. True if that retires a sibling.
    bool expose_data(std::string_view variable) noexcept;

    // The application has destroyed the module.
    void release();

    const Api& api;
    ze_context_handle_t const context;
    Device& device;
    const std::string hash;

    Lock lock;
    ModuleSource source;
    Hash source_key;
    std::optional<Reason> obstacle;
    std::optional<BuiltModule> built;
    std::unordered_map<std::string, Decision> decisions;  // of the kernels that need attention
    std::unordered_map<std::string, std::weak_ptr<Sibling>> siblings;  // by their binary's hash
    std::vector<std::string> idle_variables;                           // sorted
    bool surveyed = false;

    // The application's own build, when its handle is a swapped or an edited module.
    std::optional<Bytes> original_binary;
    // Why the application's own build failed, when the handle is a large build made instead.
    std::optional<ze_result_t> first_error;
    std::atomic<bool> data_exposed = false;

private:
    void read_signatures();

    std::optional<Program> program_;
    std::optional<ModuleSource> unedited_;  // until it is built; empty code is that of `source`
    std::optional<std::unordered_map<std::string, Signature>> signatures_;
    std::optional<Hash> binary_hash_;
    bool unreadable_ = false;
};

inline Reason exposed_data_reason() {
    return {"shared_state", "the host has the address of the module's data"};
}

constinit inline HandleMap<std::shared_ptr<ModuleState>> modules;

}  // namespace zeshim
