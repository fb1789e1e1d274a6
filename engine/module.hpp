#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "base/lock.hpp"
#include "engine/decision.hpp"
#include "engine/host.hpp"
#include "formats/native/binary.hpp"
#include "formats/program.hpp"
#include "policies/sharing.hpp"

namespace zeshim::engine {

// What the application asked its driver to build.
struct ModuleRequest {
    ModuleSource source;  // with no input if there is an obstacle
    Hash input;
    std::optional<Reason> obstacle;
    std::optional<Hash> binary_input;  // where the rest was recalled for a native binary
};

struct Attempt;

// A build of a whole program, which serves each of its kernels that asks for the same.
struct WholeBuild {
    InterruptibleLock building;
    std::shared_ptr<const Attempt> attempt;
};

// One module of the application's, as the engine knows it. A search keeps it alive. Once the
// application has its handle, any thread may call it, and no call waits for a build.
class Module {
public:
    Module(Host& process, const DeviceInfo& target, ModuleRequest request);

    // While the module is being created. This one returns the source as it was.
    ModuleSource replace_source(ModuleSource edited);
    // Only the driver's own binary tells the SPIR-V of OpenCL C, and the member of an archive.
    bool awaits_own_binary() const;
    void settle_source(ByteView own_binary);
    // Judges the program as a whole, and plans for its state. It calls `own_binary` if there is
    // any.
    void examine(bool has_imports, const std::function<Bytes()>& own_binary);

    // Before the first search; later calls change nothing. `own_binary` is what the application's
    // build gave. If it is empty nothing is cached.
    void prepare(Toolchain& toolchain, ByteView own_binary);
    bool is_prepared() const { return toolchain_ != nullptr; }
    Toolchain& toolchain() const { return *toolchain_; }
    const std::optional<Hash>& own_binary() const { return own_binary_; }
    // Why a candidate's binary shows other options than the application's own build had.
    std::optional<Reason> why_built_differently(const ModuleSource& candidate,
                                                ByteView binary) const;

    const ModuleSource& source() const { return source_; }
    const Hash& source_key() const { return source_key_; }
    std::optional<Reason> obstacle() const;
    const Sharing& sharing() const { return sharing_; }
    // Null, with an obstacle, if there is no SPIR-V to read. The index is as large as the input, so
    // it lives only while it is in use, until a kernel is studied.
    std::shared_ptr<const Program> program();

    // Equal on all ranks that build the same.
    std::string kernel_id(const std::string& name) const;
    Resolution resolve(std::span<const std::string> names) const;
    Decision open_decision(const std::string& name, const Measurement& measured) const;
    // Adds what the module and its SPIR-V say about a kernel that needs attention.
    void study(Decision& decision);
    // For a native binary: why its SPIR-V may not be the source of this kernel, or of any.
    std::optional<Reason> why_not_its_source(const std::string& name);
    std::optional<Reason> why_not_all_from_source();

    // From the SPIR-V. An argument that cannot be sized there has the kind `unknown`.
    std::optional<Signature> signature(const std::string& name);

    // For a kernel that has been studied: a variable of which a sibling would have its own copy.
    std::optional<Reason> why_no_sibling(const KernelCase& kernel) const;
    const spirv::Variable* unshared_variable(const KernelCase& kernel) const;
    // The host has this variable's address, through which it can write even to a constant. False if
    // that was known.
    bool expose(std::string_view variable);

    // The one in use that has this hash, if any.
    std::shared_ptr<const Binary> find_binary(const Hash& content);
    void remember_binary(const std::shared_ptr<const Binary>& binary);
    std::shared_ptr<WholeBuild> whole_build(const Hash& candidate);

    void note(log::Note record) const;

    Host& host;
    const DeviceInfo& device;
    const Hash input;
    const std::optional<Hash> binary_input;
    const std::string hash;  // `input`, as logs and rules have it

private:
    const std::map<std::string, native::Kernel>& recorded_kernels();
    void add_spirv_alias();

    ModuleSource source_;
    Hash source_key_;
    std::vector<std::string> aliases_;  // further hashes by which rules may know it
    Sharing sharing_;
    std::atomic<Toolchain*> toolchain_ = nullptr;
    std::optional<Hash> own_binary_;
    std::optional<std::string> own_injected_option_;

    mutable Lock lock_;  // for all below
    std::optional<Reason> obstacle_;
    bool unreadable_ = false;
    std::set<std::string, std::less<>> exposed_;
    std::weak_ptr<const Program> program_;
    std::shared_ptr<const Program> studied_program_;
    std::optional<std::map<std::string, native::Kernel>> recorded_;
    std::optional<std::unordered_map<std::string, Signature>> signatures_;
    std::unordered_map<std::string, std::weak_ptr<const Binary>> binaries_;
    std::unordered_map<std::string, std::shared_ptr<WholeBuild>> whole_builds_;
};

}  // namespace zeshim::engine
