#include "cli/commands/inspect/inputs.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "base/file.hpp"
#include "cli/command.hpp"
#include "cli/commands/inspect/compilers.hpp"
#include "cli/commands/inspect/openmp_runtime.hpp"
#include "cli/output/terminal.hpp"
#include "formats/dump.hpp"
#include "formats/native/binary.hpp"
#include "formats/native/machine_code.hpp"
#include "formats/program.hpp"
#include "policies/config/spelling.hpp"
#include "policies/device.hpp"

namespace zeshim::cli {
namespace {

namespace fs = std::filesystem;
using offline::FileKind;

constexpr std::size_t max_text_bytes = std::size_t{64} << 20;

// A pipe can be read only once, so it is not looked at first.
FileKind kind_at(const std::string& path) {
    if (!fs::is_regular_file(path)) return FileKind::other;
    Bytes start(64);
    const File file(path, O_RDONLY);
    start.resize(std::max<ssize_t>(::read(file.descriptor(), start.data(), start.size()), 0));
    return offline::kind_of(start);
}

bool is_opencl_c(const fs::path& path) {
    return config::lowered(path.extension().string()) == ".cl";
}

// Triton keeps NAME.json beside NAME.spv.
std::string triton_options(fs::path path) {
    if (!fs::is_regular_file(path.replace_extension(".json"))) return {};
    const auto metadata = nlohmann::json::parse(read_file(path, max_text_bytes), nullptr, false);
    if (metadata.is_discarded())
        throw FormatError(path.filename().string() + " beside it is not JSON");
    const auto flags = metadata.find("build_flags");
    return flags != metadata.end() && flags->is_string() ? flags->get<std::string>() : "";
}

// A trial's folder is HASH-RECIPE, where a second dump of the module itself is HASH-HASH.
bool names_trial(const std::string& folder, const std::string& module_hash) {
    return folder.starts_with(module_hash + '-') &&
           folder.find_first_not_of("0123456789abcdef", module_hash.size() + 1) != folder.npos;
}

class Gatherer {
public:
    void add_path(const std::string& path) {
        const fs::path named = fs::path(path).lexically_normal();
        program_ = (named.has_filename() ? named : named.parent_path()).filename();
        struct stat status {};
        if (::stat(path.c_str(), &status) != 0) throw_errno("read", path);
        if (S_ISDIR(status.st_mode) && !fs::exists(path + "/manifest.json"))
            return add_folder(path);
        try {
            if (S_ISDIR(status.st_mode) || path.ends_with(".json")) return add_dump(path);
            if (is_opencl_c(path)) return add_opencl_c(path);
            const std::size_t known = found_;
            const bool is_known_kind = add_file(path);
            if (found_ > known) return;
            throw FormatError(is_known_kind ? "it holds no SYCL or OpenMP image for an Intel GPU"
                                            : "it is not SPIR-V, a native binary, a program, "
                                              "OpenCL C, a cache entry or a dump");
        } catch (const FormatError& error) {
            throw CommandError(fmt::format("{}: {}", path, error.what()));
        }
    }

    std::vector<InputModule> modules;

private:
    // Caches nest their entries. OpenCL C is left out, since it seldom builds without its options.
    void add_folder(const std::string& folder) {
        std::set<fs::path> files;
        for (const auto& entry : fs::recursive_directory_iterator(
                 folder, fs::directory_options::skip_permission_denied)) {
            if (entry.is_regular_file()) files.insert(entry.path());
        }
        const std::size_t known = found_;
        for (const fs::path& path : files) {
            const bool is_triton_binary = path.extension() == ".zebin" &&
                                          files.contains(fs::path(path).replace_extension(".spv"));
            const fs::path manifest = path.parent_path() / "manifest.json";
            try {
                if (path == manifest) add_dump(path);
                if (!files.contains(manifest) && !is_triton_binary &&
                    kind_at(path) != FileKind::other)
                    add_file(path);
            } catch (const std::runtime_error& error) {
                say(fmt::format("skipped {}: {}", path.string(), error.what()));
            }
        }
        if (found_ == known)
            throw CommandError(folder +
                               " holds no code for an Intel GPU, and no manifest.json of a dump");
    }

    void add_dump(const std::string& path) {
        Dump dump = read_dump(path);
        const fs::path folder = fs::canonical(fs::is_directory(path) ? path : parent_path(path));
        InputModule module{.file = path,
                           .source = std::move(dump.source),
                           .program = dump.app,
                           .is_dump = true,
                           .is_trial = names_trial(folder.filename(), dump.module_hash),
                           .ip_version = dump.ip_version,
                           .pci_id = dump.device_id};
        if (!dump.device.empty()) module.families = {dump.device};
        add(std::move(module));
    }

    void add_opencl_c(const std::string& path) {
        const Bytes file = read_file(path, max_text_bytes);
        std::string_view text = as_text(file);
        if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
        if (text.find('\0') != text.npos)
            throw FormatError("it holds a NUL byte; save OpenCL C as UTF-8");
        // The driver takes text, and knows of no file.
        const std::string whole = absolute_path(path);
        const std::string source =
            fmt::format("#line 1 {}\n{}\n{}", toml_string(whole), text, '\0');
        InputModule module{
            .file = path,
            .source = {.flags = fmt::format("-I \"{}\"", parent_path(whole)), .opencl_c = true}};
        module.source.inputs.push_back({.code = {source.begin(), source.end()}});
        add(std::move(module));
    }

    // False for a file of no known kind.
    bool add_file(const std::string& path) {
        const FileKind kind = kind_at(path);
        const bool is_container = kind == FileKind::host || kind == FileKind::archive;
        if (kind == FileKind::other && fs::is_regular_file(path) &&
            fs::file_size(path) <= max_module_bytes)
            return false;
        std::vector<offline::Image> images = offline::read_images(
            read_file(path, is_container ? offline::max_host_file_bytes : max_module_bytes));
        for (offline::Image& image : link_objects(path, std::move(images))) {
            if (kind == FileKind::spirv) image.options = triton_options(path);
            InputModule module{.file = path, .source = {.native = native::is_native(image.code)}};
            module.source.inputs.push_back({.code = std::exchange(image.code, {})});
            module.image = std::move(image);
            add_openmp_runtime(module);
            add(std::move(module));
        }
        return kind != FileKind::other;
    }

    // The compiler answers damaged input with a crash, or with no cause.
    void add(InputModule module) {
        const ModuleSource& source = module.source;
        if (source.native) {
            const Bytes& code = source.inputs.at(0).code;
            for (const native::Kernel& kernel : native::read_kernels(code))
                module.kernels.push_back(kernel.name);
            for (const std::uint32_t version :
                 module.is_dump ? std::vector<std::uint32_t>{} : native::ip_versions(code)) {
                if (version != 0) module.families.push_back(device_family(version, 0));
            }
        } else if (!source.opencl_c) {
            module.kernels = Program::read(source)->kernel_names();
        }
        ++found_;
        if (module.program.empty()) module.program = program_;
        const std::string key = source_hash(source)
                                    .add(module.image.options)
                                    .add(joined(module.families, " "))
                                    .add(module.ip_version)
                                    .hex();
        if (seen_.insert(key).second) modules.push_back(std::move(module));
    }

    std::size_t found_ = 0;  // with those that repeat another
    std::set<std::string> seen_;
    std::string program_;
};

}  // namespace

bool holds_gpu_code(const std::string& path) {
    const auto is_code = [](const fs::path& file) {
        return file.filename() == "manifest.json" ||
               (::access(file.c_str(), R_OK) == 0 && kind_at(file) != FileKind::other);
    };
    if (!fs::is_directory(path)) return is_opencl_c(path) || is_code(path);
    const fs::recursive_directory_iterator files(path,
                                                 fs::directory_options::skip_permission_denied);
    return std::any_of(begin(files), end(files), is_code);
}

std::vector<InputModule> read_inputs(const std::vector<std::string>& paths) {
    Gatherer gatherer;
    for (const std::string& path : paths) gatherer.add_path(path);
    return std::move(gatherer.modules);
}

}  // namespace zeshim::cli
