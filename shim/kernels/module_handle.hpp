#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "base/handle_map.hpp"
#include "engine/kernel.hpp"
#include "formats/signature.hpp"
#include "shim/driver/built_module.hpp"
#include "shim/driver/devices.hpp"

namespace zeshim {

// The kernel that a plain launch goes to with no further thought, or null.
using FastTarget = std::atomic<ze_kernel_handle_t>;

// One module handle of the application's. Its kernels keep this alive, but not its contents. Any
// thread may call it, and only `application_binary` waits for a build.
class ModuleHandle {
public:
    // What became of it while it was being created.
    struct Origin {
        std::shared_ptr<engine::Module> module;
        // The application's own source, where a rule has changed it. Empty code is the module's.
        std::optional<ModuleSource> unedited;
        // The application's own build, where a rule has changed a binary that it loaded.
        std::optional<Bytes> original_binary;
        std::optional<std::uint32_t> rescued_from;
    };

    ModuleHandle(const Api& route, ze_context_handle_t owner, Device& target,
                 ze_module_handle_t handle, Origin origin);

    // The application has destroyed the module.
    void release();

    // Null once it is released.
    std::shared_ptr<engine::Module> module() const;
    // Throws DriverError.
    engine::Measurement measure(ze_kernel_handle_t kernel, const std::string& name);
    // The kinds and sizes of a kernel's arguments, from the SPIR-V or else the native binary.
    std::optional<Signature> signature(const std::string& name, std::uint32_t argument_count);

    // Returns the kernel with one more handle counted, and starts it if there is none.
    std::shared_ptr<engine::Kernel> kernel_for(engine::Decision opened);

    // A module of the shim's own, which lasts as long as this one: recorded launches outlive their
    // kernel. Throws DriverError.
    using Sibling = std::shared_ptr<const Owned<ze_module_handle_t>>;
    Sibling load_sibling(const native::Binary& binary);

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
    const std::optional<std::uint32_t> rescued_from;

private:
    ModuleSource application_source(const engine::Module& known) const;
    std::span<std::byte> variable(const std::string& symbol) const;
    void make_resident(const Sharing& sharing);
    Bytes with_borrowed_variables(const native::Binary& binary);

    ze_module_handle_t const handle_;
    std::atomic<std::uint32_t> exposures_ = 0;

    Lock binary_lock_;  // for these four, and held while the first is built
    std::optional<ModuleSource> unedited_;
    bool has_built_unedited_ = false;
    bool source_is_remembered_ = false;
    std::optional<Bytes> original_binary_;

    mutable Lock lock_;  // for all below
    std::shared_ptr<engine::Module> module_;
    std::optional<BuiltModule> built_;
    std::size_t resident_allocations_ = 0;  // of those that siblings reach
    bool has_lost_an_exposure_ = false;
    std::set<std::string> exposed_;  // the variables whose address the host has taken
    // By name, and by whether it may be rebuilt, which can differ between its handles.
    std::map<std::pair<std::string, bool>, std::shared_ptr<engine::Kernel>> kernels_;
    std::unordered_map<std::string, Sibling> siblings_;  // by their binary's hash
    std::unordered_set<FastTarget*> watched_;
};

constinit inline HandleMap<std::shared_ptr<ModuleHandle>> modules;

}  // namespace zeshim
