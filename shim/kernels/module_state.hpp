#pragma once

#include <map>
#include <memory>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "base/handle_map.hpp"
#include "engine/search.hpp"
#include "formats/signature.hpp"
#include "shim/driver/backend.hpp"
#include "shim/driver/built_module.hpp"
#include "shim/driver/devices.hpp"
#include "shim/driver/module_build.hpp"
#include "shim/kernels/kernel_race.hpp"

namespace zeshim {

// The kernel that a plain launch goes to with no further thought, or null.
using FastTarget = std::atomic<ze_kernel_handle_t>;

// One module handle of the application's. Its kernels keep this alive, but not its contents. Any
// thread may call it, and only `application_binary` and `wait_for` wait for a build.
class ModuleState {
public:
    // What became of it while it was being created.
    struct Origin {
        std::shared_ptr<engine::Module> module;
        // The application's own source, where a rule has changed it. Empty code is the module's.
        std::optional<ModuleSource> unedited;
        // The application's own build, where the handle is a swapped module.
        std::optional<Bytes> original_binary;
        std::vector<engine::Decision> swap_decisions;
        std::optional<std::uint32_t> rescued_from;
    };

    ModuleState(const Api& route, ze_context_handle_t owner, Device& target,
                std::string input_hash);

    // Before any other call.
    void open(ze_module_handle_t handle, Origin origin);
    // The application has destroyed the module.
    void release();

    // Null once it is released.
    std::shared_ptr<engine::Module> module() const;
    // These two throw DriverError.
    engine::Measurement measure(ze_kernel_handle_t kernel, const std::string& name);
    std::uint64_t handle_memory_bytes(const KernelCase& kernel);
    // The kinds and sizes of a kernel's arguments, from the SPIR-V or else the native binary.
    std::optional<Signature> signature(const std::string& name, std::uint32_t argument_count);

    // The one that was made with the module, if any, and else a fresh one.
    engine::Decision open_decision(const std::string& name, const engine::Measurement& measured);
    // The kernel's, which is started if it has none. With an entry in the cache it is over at once.
    std::shared_ptr<engine::Search> search(engine::Decision opened);
    // Its two halves. The first is null where the search would have to start from nothing.
    std::shared_ptr<engine::Search> known_search(engine::Decision& opened);
    std::shared_ptr<engine::Search> start_search(engine::Decision opened);
    // For one whose binary came from the cache and would not load.
    std::shared_ptr<engine::Search> search_again(const std::shared_ptr<engine::Search>& refused);
    // Returns at once in a forked child, for a search of its parent's.
    void wait_for(const std::shared_ptr<engine::Search>& search);

    // For a search that is over. Null if it has none.
    std::shared_ptr<KernelRace> race_of(const std::shared_ptr<engine::Search>& search);

    // A module of the shim's own, which lasts as long as this one: recorded launches outlive their
    // kernel. Throws DriverError.
    using Sibling = std::shared_ptr<const Owned<ze_module_handle_t>>;
    Sibling load_sibling(const engine::Binary& binary);

    // What the application would have got without the shim, or null if that is the handle's own.
    const Bytes* application_binary();
    // The application has got this binary, and may load it in a later run.
    void remember_source(ByteView binary);

    // The host has taken the address of this variable.
    void expose_data(std::string_view variable) noexcept;
    // How many variables that has happened to.
    std::uint32_t exposures() const { return exposures_; }
    std::optional<Reason> why_no_sibling(const KernelCase& kernel) const;
    // Exposure clears the targets that are watched.
    void watch(FastTarget& target);
    void forget(FastTarget& target) noexcept;

    const Api& api;
    ze_context_handle_t const context;
    Device& device;
    const std::string hash;

private:
    // A kernel's name, the group size that the search is for, and whether it may build.
    using SearchKey = std::tuple<std::string, std::uint32_t, bool>;
    static SearchKey key_of(const engine::Decision& opened);
    std::shared_ptr<engine::Search> usable_search(const SearchKey& key) const;
    std::shared_ptr<const engine::Binary> own_binary();
    ModuleSource application_source(const engine::Module& known) const;
    std::span<std::byte> variable(const std::string& symbol) const;
    void make_resident(const Sharing& sharing);
    Bytes with_borrowed_variables(const engine::Binary& binary);

    ze_module_handle_t handle_ = nullptr;
    std::atomic<std::uint32_t> exposures_ = 0;

    Lock binary_lock_;  // for these four, and held while the first is built
    std::optional<ModuleSource> unedited_;
    bool has_built_unedited_ = false;
    bool source_is_remembered_ = false;
    std::optional<Bytes> original_binary_;

    mutable Lock lock_;  // for all below
    std::shared_ptr<engine::Module> module_;
    std::optional<BuiltModule> built_;
    std::optional<std::uint32_t> rescued_from_;
    std::size_t resident_allocations_ = 0;  // of those that siblings reach
    bool has_lost_an_exposure_ = false;
    std::unordered_map<std::string, engine::Decision> swap_decisions_;
    std::map<SearchKey, std::shared_ptr<engine::Search>> searches_;
    std::map<std::shared_ptr<engine::Search>, std::shared_ptr<KernelRace>> races_;
    std::optional<Hash> own_hash_;                       // from the first search on
    std::weak_ptr<const engine::Binary> own_binary_;     // as long as a search needs it
    std::unordered_map<std::string, Sibling> siblings_;  // by their binary's hash
    std::unordered_set<FastTarget*> watched_;
};

constinit inline HandleMap<std::shared_ptr<ModuleState>> modules;

}  // namespace zeshim
