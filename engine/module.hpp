#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "base/lock.hpp"
#include "engine/decision.hpp"
#include "engine/host.hpp"
#include "engine/shared_builds.hpp"
#include "formats/native/binary.hpp"
#include "formats/program.hpp"
#include "policies/sharing.hpp"

namespace zeshim::engine {

// What the application asked its driver to build.
struct ModuleRequest {
    ModuleSource source;  // has no inputs if there is an obstacle
    Hash input;
    std::optional<Reason> obstacle;
    // The hash of the native binary that the application gave, if its source was recalled.
    std::optional<Hash> binary_input;
};

// What the driver says of one of the application's kernels.
struct Measurement {
    Figures figures;
    std::optional<std::uint32_t> required_group_items;
    std::uint32_t argument_count = 0;
    bool spill_rounded = false;
};

// One of the application's modules, as the engine knows it. A search keeps it alive. Once the
// application has the module's handle, any thread may call this class, and no call waits for a
// build.
class Module {
public:
    Module(Host& process, const DeviceInfo& target, ModuleRequest request);

    // The next four functions are for use while the module is being created. This one returns the
    // previous source.
    ModuleSource replace_source(ModuleSource edited);
    // Only the driver's binary shows the SPIR-V of OpenCL C, and which member of an archive was
    // loaded.
    bool awaits_own_binary() const;
    void settle_source(ByteView own_binary);
    // Looks for obstacles in the whole program, and plans how siblings share its variables. Calls
    // `own_binary` only if there are variables to share.
    void examine(bool has_imports, const std::function<Bytes()>& own_binary);

    // Is called once, before the first search. `original` is the binary that the application built.
    void prepare(Toolchain& toolchain, Bytes original);
    bool is_prepared() const { return toolchain_ != nullptr; }
    Toolchain& toolchain() const { return *toolchain_; }
    const native::Binary& original() const { return *original_; }
    // Returns what the original binary records of a kernel, or null.
    const native::Kernel* original_record(const std::string& name);

    const ModuleSource& source() const { return source_; }
    bool came_as_binary() const { return source_.native || binary_input; }
    // Returns the hash of the code that builds start from, without the options.
    const Hash& source_code() const { return source_code_; }
    std::optional<Reason> obstacle() const;
    const Sharing& sharing() const { return sharing_; }
    // Returns the SPIR-V's index, or null, with an obstacle, if there is no SPIR-V to read. The
    // index is as large as the input, so until a kernel is built it lives only while in use.
    std::shared_ptr<const Program> program();

    // The id is equal on all ranks that build the same kernel.
    std::string kernel_id(const std::string& name) const;
    Resolution resolve(std::span<const std::string> names) const;
    Decision open_decision(const std::string& name, const Measurement& measured) const;
    // Returns the index, and keeps it for the searches that follow. Throws FormatError.
    const Program& program_to_build();

    // Reads the signature from the SPIR-V. An argument that cannot be sized has the kind `unknown`.
    std::optional<Signature> signature(const std::string& name);

    // Returns the binary with this hash, and reads the cache only if no kernel holds the binary
    // yet.
    std::shared_ptr<const native::Binary> load_binary(const Hash& content, SharedUse& use);

    void note(log::Note record) const;

    Host& host;
    const DeviceInfo& device;
    const Hash input;
    const std::optional<Hash> binary_input;
    const std::string hash;  // `input`, as logs and rules have it
    // The latest control matched with the first of the compiler's two attempts at a kernel.
    std::atomic<bool> kept_first_attempt = false;
    // Applications create kernels one by one, and each would otherwise build the whole program
    // again.
    SharedBuilds whole_builds;

private:
    void add_spirv_alias();
    void find_places(const Program& program);
    std::optional<std::string> place_of(const std::string& name) const;

    ModuleSource source_;
    Hash source_key_;
    Hash source_code_;
    std::vector<std::string> aliases_;  // further hashes by which rules may match the module
    Sharing sharing_;
    Language language_ = Language::unknown;
    std::unordered_map<std::string, std::string> places_;  // "file:line" of each unnamed kernel
    std::atomic<Toolchain*> toolchain_ = nullptr;
    std::unique_ptr<const native::Binary> original_;

    mutable Lock lock_;  // for all below
    std::optional<Reason> obstacle_;
    bool unreadable_ = false;
    std::weak_ptr<const Program> program_;
    std::shared_ptr<const Program> kept_program_;
    std::optional<std::map<std::string, native::Kernel>> recorded_;
    std::optional<std::unordered_map<std::string, Signature>> signatures_;
    std::unordered_map<std::string, std::weak_ptr<const native::Binary>> binaries_;
};

}  // namespace zeshim::engine
