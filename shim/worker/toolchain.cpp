#include "shim/worker/toolchain.hpp"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <system_error>

#include "base/file.hpp"
#include "base/loaded_libraries.hpp"
#include "base/made_once.hpp"
#include "formats/fields.hpp"
#include "shim/driver/loader.hpp"
#include "shim/runtime.hpp"
#include "shim/worker/surroundings.hpp"
#include "shim/worker/worker_setup.hpp"

namespace zeshim {
namespace {

constexpr std::string_view driver_prefix = "libze_intel_gpu";
constexpr std::string_view compiler_prefix = "libigc.";

std::string file_that_holds(const void* address) {
    Dl_info object{};
    return dladdr(address, &object) != 0 ? object.dli_fname : "";
}

// The application's Level Zero, as it stands in memory.
class DriverFiles {
public:
    explicit DriverFiles(const Api& api)
        : loader_(file_that_holds(loader::copy_with(api).identity)) {
        const LoadedLibrary* driver = find(driver_prefix);
        folders_ = search_folders(driver ? driver->path : loader_);
    }

    // Level Zero has no query for the compiler's version, which moves apart from the driver's.
    // The size and time of their files stand for both.
    Hash hash() const {
        Hash hash;
        const LoadedLibrary* driver = find(driver_prefix);
        if (!driver) return hash;
        for (const std::string& path : {driver->path, compiler_file()}) {
            struct stat status {};
            stat(path.c_str(), &status);
            hash.add(status.st_size).add(status.st_mtime);
        }
        return hash.add(decoder_file().empty());
    }

    // The compiler's own, which lies beside it and has its version. Empty if there is none.
    std::string decoder_file() const {
        const std::string compiler = find(driver_prefix) ? compiler_file() : "";
        if (compiler.empty()) return {};
        const char* const name =
            compiler.find("libigc.so.1") != compiler.npos ? "/libiga64.so.1" : "/libiga64.so.2";
        const std::string path = parent_path(compiler) + name;
        return access(path.c_str(), R_OK) == 0 ? path : "";
    }

    WorkerSetup setup_for(const Device& device) const {
        std::vector<const LoadedLibrary*> roots;
        for (const LoadedLibrary& library : all_) {
            if (library.path == loader_ || shapes_a_build(library)) roots.push_back(&library);
        }
        WorkerSetup setup{
            .loader = loader_, .device_model = model_of(device.info), .device_uuid = device.uuid};
        for (const LoadedLibrary* library : with_dependencies(all_, roots)) {
            setup.libraries.push_back({library->path});
            if (std::ranges::count(roots, library) == 0) continue;
            setup.libraries.back().fingerprint = library->fingerprint;
        }
        return setup;
    }

    // Through the application's dynamic linker and on its C library, which the driver may need.
    std::vector<std::string> launcher() const {
        std::string path;
        for (const std::string& folder : folders_) path += folder + ':';
        const LoadedLibrary* libc = find("libc.so");
        if (libc && !is_system_folder(parent_path(libc->path)))
            path += parent_path(libc->path) + ':';
        if (!path.empty()) path.pop_back();
        return {dynamic_linker(all_), "--library-path", path};
    }

    // Valgrind ends a program that shares its memory with a process that is no thread.
    bool is_under_valgrind() const { return find("vgpreload_core") != nullptr; }

private:
    static bool shapes_a_build(const LoadedLibrary& library) {
        return std::ranges::any_of(
            std::initializer_list<std::string_view>{"libze_", compiler_prefix, "libigdfcl."},
            [&](std::string_view prefix) { return library.file_name().starts_with(prefix); });
    }

    const LoadedLibrary* find(std::string_view prefix) const {
        const auto found = std::ranges::find_if(
            all_, [&](const LoadedLibrary& each) { return each.file_name().starts_with(prefix); });
        return found == all_.end() ? nullptr : &*found;
    }

    // With only native input so far, the driver may not have loaded it yet.
    std::string compiler_file() const {
        if (const LoadedLibrary* compiler = find(compiler_prefix)) return compiler->path;
        std::vector<std::string> folders = folders_;
        folders.insert(folders.end(), {"/usr/local/lib", parent_path(find(driver_prefix)->path)});
        for (const std::string& folder : folders) {
            for (const char* name : {"/libigc.so.2", "/libigc.so.1"}) {
                if (access((folder + name).c_str(), R_OK) == 0) return folder + name;
            }
        }
        return {};
    }

    std::vector<LoadedLibrary> all_ = loaded_libraries();
    std::string loader_;
    std::vector<std::string> folders_;
};

std::string without_links(const std::string& path) {
    const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
    return real ? real.get() : path;
}

// Throws std::system_error if there is none.
std::string find_worker() {
    const std::string library = file_that_holds(reinterpret_cast<const void*>(&find_worker));
    std::string path = engine::worker_path(without_links(library));
    if (access(path.c_str(), R_OK) != 0) throw_errno("read", path);
    return path;
}

std::unique_ptr<engine::Worker> make_worker(const DriverFiles& files,
                                            const Surroundings& surroundings,
                                            const Device& device) {
    if (files.is_under_valgrind()) throw std::runtime_error("the process runs under Valgrind");
    HiddenCommand command{files.launcher(), surroundings.environment, surroundings.directory};
    command.arguments.push_back(find_worker());
    std::erase_if(command.environment, [](const std::string& variable) {
        return variable.starts_with("LD_PRELOAD=") || variable.starts_with("LD_AUDIT=");
    });
    return std::make_unique<engine::WorkerProcess>(std::move(command),
                                                   fields::encode(files.setup_for(device)));
}

std::unique_ptr<engine::Toolchain> make_toolchain(const Api& api, const Device& device) {
    const DriverFiles files(api);
    const Surroundings surroundings = build_surroundings();
    auto toolchain = std::make_unique<engine::Toolchain>();
    toolchain->hash.add(ZESHIM_VERSION).add(model_of(device.info));
    toolchain->hash.add(files.hash());
    toolchain->variables = surroundings.compiler_variables();
    for (const std::string& variable : toolchain->variables) toolchain->hash.add(variable);
    toolchain->decoder = without_links(files.decoder_file());
    try {
        toolchain->launcher = files.launcher();
        toolchain->launcher.front() = without_links(toolchain->launcher.front());
        toolchain->worker = make_worker(files, surroundings, device);
    } catch (const std::runtime_error& error) {
        toolchain->give_up_on_worker(runtime(), error.what());
    }
    return toolchain;
}

}  // namespace

engine::Toolchain& toolchain_for(const Api& api, Device& device) {
    return made_once(device.toolchain, [&] { return make_toolchain(api, device); });
}

}  // namespace zeshim
