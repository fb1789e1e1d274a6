#include "cli/process/driver_stack.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/file.hpp"
#include "base/loaded_libraries.hpp"
#include "base/process/dynamic_linker.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/config_flags.hpp"
#include "cli/process/child.hpp"
#include "cli/process/installation.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {
namespace {

constexpr const char* driver_file = "libze_intel_gpu.so.1";

bool has_file(const std::string& folder, std::string_view name) {
    return ::access(fmt::format("{}/{}", folder, name).c_str(), F_OK) == 0;
}

// Where packages for Debian, Red Hat and conda, and Intel's own, put their libraries.
std::vector<std::string> library_folders(const std::string& dir) {
    std::vector<std::string> folders;
    for (const char* prefix : {"", "/usr", "/usr/local", "/local"}) {
        for (const char* ending : {"/lib/x86_64-linux-gnu", "/lib64", "/lib"}) {
            const std::string folder = real_path(dir + prefix + ending);
            if (has_file(folder, ".") && std::ranges::count(folders, folder) == 0)
                folders.push_back(folder);
        }
    }
    if (has_file(dir, driver_file)) folders.insert(folders.begin(), dir);
    return folders;
}

bool has_interpreter(const std::string& path) {
    const auto read = [file = File(path, O_RDONLY)](std::uint64_t offset, auto& into) {
        file.read_at(offset, {reinterpret_cast<std::uint8_t*>(&into), sizeof into});
    };
    Elf64_Ehdr header{};
    read(0, header);
    if (!std::equal(header.e_ident, header.e_ident + SELFMAG, ELFMAG) ||
        header.e_machine != EM_X86_64)
        return false;
    for (std::uint64_t i = 0; i < header.e_phnum; ++i) {
        Elf64_Phdr segment{};
        read(header.e_phoff + i * header.e_phentsize, segment);
        if (segment.p_type == PT_INTERP) return true;
    }
    return false;
}

}  // namespace

DriverStack::DriverStack(const std::string& dir)
    : dir_(real_path(absolute_path(dir))), folders_(library_folders(dir_)) {
    const auto driver =
        std::ranges::find_if(folders_, [](auto& folder) { return has_file(folder, driver_file); });
    if (driver == folders_.end()) {
        throw CommandError(
            fmt::format("{} holds no driver: {} is neither there nor in its lib or usr/lib folders",
                        dir, driver_file));
    }
    if (dir_.find_first_of(":;$") != std::string::npos)
        throw CommandError(dir_ + " has a ':', ';' or '$', which a path for libraries cannot hold");
    if (is_system_folder(*driver)) folders_.clear();
    for (const std::string& folder : folders_) {
        if (!has_file(folder, "libc.so.6")) continue;
        linker_ = folder + "/ld-linux-x86-64.so.2";
        if (::access(linker_.c_str(), X_OK) != 0) throw_errno("run the C library's own", linker_);
        break;
    }
}

std::optional<DriverStack> DriverStack::from_setup() {
    const std::string stacks = environment::stacks_dir();
    const std::string dir = stacks + "/current";
    if (stacks.empty() || !has_file(dir + "/usr/lib/x86_64-linux-gnu", driver_file))
        return std::nullopt;
    return DriverStack(dir);
}

std::string DriverStack::library_path() const { return joined(folders_, ":"); }

bool DriverStack::is_in_use() const {
    if (!linker_.empty()) return real_path("/proc/self/exe") == real_path(linker_);
    return environment::variable("LD_LIBRARY_PATH").value_or("").starts_with(library_path());
}

void DriverStack::pass_on() const {
    set_variable("ZESHIM_DRIVER", dir_);
    if (!linker_.empty())
        return set_variable(environment::linker_variable, linker_ + ':' + library_path());
    ::unsetenv(environment::linker_variable);
    const auto users = environment::variable("LD_LIBRARY_PATH");
    if (!is_in_use()) set_variable("LD_LIBRARY_PATH", library_path() + (users ? ':' + *users : ""));
}

void DriverStack::enter(const std::vector<std::string>& words) const {
    const auto program = linker_.empty() ? std::nullopt : dynamic_program(words.front());
    if (program) execute_through(linker_ + ':' + library_path(), *program, words);
}

void restart_on(const MoveToStack& move, const std::vector<std::string>& arguments) {
    const auto is_pipe = [](const std::string& word) {
        std::error_code no_path;
        return std::filesystem::is_fifo(
            word.substr(word.starts_with("--") ? word.find('=') + 1 : 0), no_path);
    };
    if (move.input == Input::was_read && std::ranges::any_of(arguments, is_pipe)) {
        throw CommandError("a pipe cannot be read a second time: add --driver " +
                           shell_word(move.stack.dir()));
    }
    const DriverStack& stack = move.stack;
    std::vector<std::string> words{own_program()};
    words.insert(words.end(), arguments.begin(), arguments.end());
    stack.pass_on();
    stack.enter(words);
    // A command that needs the stack's linker would otherwise start again without end.
    if (!dynamic_program(words.front())) throw CommandError("cannot read " + words.front());
    become_program(words);
}

std::optional<std::string> dynamic_program(const std::string& name) {
    std::vector<std::string> paths{name};
    if (name.find('/') == std::string::npos) {
        paths.clear();
        const std::string folders = environment::variable("PATH").value_or("/bin:/usr/bin");
        for (const std::string_view folder : split(folders, ":"))
            paths.push_back(fmt::format("{}/{}", folder, name));
    }
    try {
        for (const std::string& path : paths) {
            if (::access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path))
                return has_interpreter(path) ? std::optional(path) : std::nullopt;
        }
    } catch (const std::runtime_error&) {
        return std::nullopt;  // exec will say what is wrong with it
    }
    return std::nullopt;
}

}  // namespace zeshim::cli
