#include "shim/worker/toolchain.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <system_error>

#include "base/file.hpp"
#include "base/loaded_libraries.hpp"
#include "base/made_once.hpp"
#include "base/text.hpp"
#include "formats/encoding.hpp"
#include "shim/driver/loader.hpp"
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
    // The first page of each file stands for it, since that holds its sizes and its build id.
    Hash hash() const {
        const LoadedLibrary* driver = find(driver_prefix);
        Hash hash;
        if (!driver) return hash;
        try {
            for (const std::string& path : {driver->path, compiler_file()}) {
                std::array<std::uint8_t, 4096> page{};
                if (read(File(path, O_RDONLY).descriptor(), page.data(), page.size()) > 0)
                    hash.add(page);
            }
        } catch (const std::system_error&) {
            return hash;  // a worker will say that the file is gone
        }
        return hash;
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
        WorkerSetup setup{.loader = loader_, .device_model = model_of(device.info)};
        for (const LoadedLibrary* library : with_dependencies(all_, roots))
            setup.libraries.push_back(library->path);
        return setup;
    }

    // Through the application's dynamic linker and on its C library, which the driver may need.
    std::vector<std::string> launcher() const {
        std::vector<std::string> path = folders_;
        const LoadedLibrary* libc = find("libc.so");
        if (libc && !is_system_folder(parent_path(libc->path)))
            path.push_back(parent_path(libc->path));
        return {dynamic_linker(all_), "--library-path", joined(path, ":")};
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

std::unique_ptr<engine::Toolchain> make_toolchain(const Api& api, const Device& device) {
    const DriverFiles files(api);
    const Surroundings surroundings = build_surroundings();
    auto toolchain = std::make_unique<engine::Toolchain>();
    const DeviceInfo& info = device.info;
    toolchain->compiler = fmt::format("driver {} (files {}) with zeshim " ZESHIM_VERSION,
                                      info.driver_version, files.hash().short_hex());
    toolchain->hash.add(toolchain->compiler).add(model_name(info.ip_version, info.pci_id));
    toolchain->variables = surroundings.compiler_variables();
    toolchain->decoder = real_path(files.decoder_file());
    std::vector<std::string> arguments = toolchain->launcher = files.launcher();
    toolchain->launcher.front() = real_path(arguments.front());
    const std::string library = file_that_holds(reinterpret_cast<const void*>(&make_toolchain));
    arguments.push_back(engine::worker_path(real_path(library)));

    auto command_for =
        [=, &device, is_under_valgrind = files.is_under_valgrind(),
         root = root_index(api, device.driver->handle, device.handle)](const engine::Job& job) {
            if (is_under_valgrind) throw engine::NoWorker("the process runs under Valgrind");
            return HiddenCommand{arguments, surroundings.for_worker(job, device.info, root),
                                 surroundings.directory};
        };
    toolchain->worker = std::make_unique<engine::WorkerProcess>(
        std::move(command_for), fields::encode(files.setup_for(device)));
    return toolchain;
}

}  // namespace

engine::Toolchain& toolchain_for(const Api& api, Device& device) {
    return made_once(device.toolchain, [&] { return make_toolchain(api, device); });
}

}  // namespace zeshim
