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

// The kernel to which a plain launch goes without a new choice, or null.
using FastTarget = std::atomic<ze_kernel_handle_t>;

// One of the application's module handles. Its kernels keep this object alive, but not its
// contents. Any thread may call it, and only `application_binary` waits for a build.
class ModuleHandle {
public:
    // What happened to the module while it was being created.
    struct Origin {
        std::shared_ptr<engine::Module> module;
        // The application's own source, if a rule has changed it. An input with empty code has the
        // same code as `module`.
        std::optional<ModuleSource> unedited;
        // The binary that the application loaded, if a rule has changed the module.
        std::optional<Bytes> original_binary;
        std::optional<std::uint32_t> rescued_from;
    };

    ModuleHandle(const Api& route, ze_context_handle_t owner, Device& target,
                 ze_module_handle_t handle, Origin origin);

    // Frees the contents once the application has destroyed the module.
    void release();

    // Returns null after `release`.
    std::shared_ptr<engine::Module> module() const;
    // Throws DriverError.
    engine::Measurement measure(ze_kernel_handle_t kernel, const std::string& name);
    // Reads the kinds and sizes of a kernel's arguments from the SPIR-V, or else the native binary.
    std::optional<Signature> signature(const std::string& name, std::uint32_t argument_count);

    // Returns the shared kernel with one more handle counted, and creates it if there is none.
    std::shared_ptr<engine::Kernel> kernel_for(engine::Decision opened);

    // A sibling lasts as long as the application's module, since recorded launches outlive their
    // kernel. `load_sibling` throws DriverError.
    using Sibling = std::shared_ptr<const Owned<ze_module_handle_t>>;
    Sibling load_sibling(const native::Binary& binary);

    // Returns the binary that the application would have got without the shim, or null to use the
    // handle's own.
    const Bytes* application_binary();
    // Caches the source of a binary that the application has fetched and may load in a later run.
    void remember_source(ByteView binary);

    // Notes that the host has taken the address of this variable.
    void expose_data(std::string_view variable) noexcept;
    // Returns how many variables have been exposed.
    std::uint32_t exposures() const { return exposures_; }
    std::optional<Reason> why_no_sibling(const KernelCase& kernel) const;
    // Exposing a variable clears every watched target.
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

    Lock binary_lock_;  // for the next four members; held while `unedited_` is built
    std::optional<ModuleSource> unedited_;
    bool has_built_unedited_ = false;
    bool source_is_remembered_ = false;
    std::optional<Bytes> original_binary_;

    mutable Lock lock_;  // for all below
    std::shared_ptr<engine::Module> module_;
    std::optional<BuiltModule> built_;
    std::size_t resident_allocations_ = 0;  // how many of Sharing::allocations are resident
    bool has_lost_an_exposure_ = false;
    std::set<std::string> exposed_;  // the variables whose address the host has taken
    // Keyed by name and by whether the kernel may be rebuilt, which can differ between its handles.
    std::map<std::pair<std::string, bool>, std::shared_ptr<engine::Kernel>> kernels_;
    std::unordered_map<std::string, Sibling> siblings_;  // by their binary's hash
    std::unordered_set<FastTarget*> watched_;
};

constinit inline HandleMap<std::shared_ptr<ModuleHandle>> modules;

}  // namespace zeshim
