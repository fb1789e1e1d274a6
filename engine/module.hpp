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
    ModuleSource source;  // with no input if there is an obstacle
    Hash input;
    std::optional<Reason> obstacle;
    std::optional<Hash> binary_input;  // where the rest was recalled for a native binary
};

// What the driver says of one of the application's kernels.
struct Measurement {
    Figures figures;
    std::optional<std::uint32_t> required_group_items;
    std::uint32_t argument_count = 0;
    bool spill_rounded = false;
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

    // Comes once, before the first search. `original` is what the application's build gave.
    void prepare(Toolchain& toolchain, Bytes original);
    bool is_prepared() const { return toolchain_ != nullptr; }
    Toolchain& toolchain() const { return *toolchain_; }
    const native::Binary& original() const { return *original_; }
    // Returns what that binary records of a kernel, or null.
    const native::Kernel* original_record(const std::string& name);

    const ModuleSource& source() const { return source_; }
    bool came_as_binary() const { return source_.native || binary_input; }
    // Of the code alone that builds start from.
    const Hash& source_code() const { return source_code_; }
    std::optional<Reason> obstacle() const;
    const Sharing& sharing() const { return sharing_; }
    // Null, with an obstacle, if there is no SPIR-V to read. The index is as large as the input, so
    // it lives only while it is in use, until a kernel is built.
    std::shared_ptr<const Program> program();

    // Equal on all ranks that build the same.
    std::string kernel_id(const std::string& name) const;
    Resolution resolve(std::span<const std::string> names) const;
    Decision open_decision(const std::string& name, const Measurement& measured) const;
    // Returns the index, and keeps it for the searches that follow. Throws FormatError.
    const Program& program_to_build();

    // From the SPIR-V. An argument that cannot be sized there has the kind `unknown`.
    std::optional<Signature> signature(const std::string& name);

    // Returns the binary that has this hash from the cache, unless another kernel holds it already.
    std::shared_ptr<const native::Binary> load_binary(const Hash& content, SharedUse& use);

    void note(log::Note record) const;

    Host& host;
    const DeviceInfo& device;
    const Hash input;
    const std::optional<Hash> binary_input;
    const std::string hash;                        // `input`, as logs and rules have it
    std::atomic<bool> kept_first_attempt = false;  // the compiler did, for the latest control
    // Applications create kernels one by one, and each would build the whole program again.
    SharedBuilds whole_builds;

private:
    void add_spirv_alias();
    void find_places(const Program& program);
    std::optional<std::string> place_of(const std::string& name) const;

    ModuleSource source_;
    Hash source_key_;
    Hash source_code_;
    std::vector<std::string> aliases_;  // further hashes by which rules may know it
    Sharing sharing_;
    Language language_ = Language::unknown;
    std::unordered_map<std::string, std::string> places_;  // of the kernels that have no name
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
