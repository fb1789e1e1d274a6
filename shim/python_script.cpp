#include "shim/python_script.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <span>
#include <string_view>

#include "base/file.hpp"
#include "base/text.hpp"
#include "policies/config/environment.hpp"
#include "shim/runtime.hpp"

namespace zeshim {
namespace {

std::string_view file_name_of(std::string_view path) {
    path = path.substr(0, path.find_last_not_of('/') + 1);
    return path.substr(path.rfind('/') + 1);
}

std::string process_file(long process, const char* name) {
    constexpr std::size_t longest_command = 8 << 20;
    return std::string(
        as_text(read_file(fmt::format("/proc/{}/{}", process, name), longest_command)));
}

// What Python's own arguments tell it to run.
struct Target {
    std::string_view name;  // of a script or a module
    std::string_view code;
};

Target target_of(std::span<const std::string_view> words) {
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::string_view word = words[i];
        if (word == "-") break;
        if (!word.starts_with('-')) return {.name = file_name_of(word)};
        if (word == "--check-hash-based-pycs") ++i;
        // These options take the rest of their word, or else the next one.
        const std::size_t option = word.find_first_of("cmWX");
        if (word.starts_with("--") || option == word.npos) continue;
        std::string_view value = word.substr(option + 1);
        if (value.empty() && i + 1 < words.size()) value = words[++i];
        if (word[option] == 'm') return {.name = value};
        if (word[option] == 'c') return {.code = value};
    }
    return {};
}

// The fields after the process's name are its state and its parent.
long parent_of(long process) {
    const std::string status = process_file(process, "stat");
    return std::strtol(&status.at(status.rfind(')') + 3), nullptr, 10);
}

// A worker that `multiprocessing` has started runs its parent's script. A parent may have written
// a title over its arguments, and then an earlier one tells.
std::string find_script() {
    const std::string interpreter = real_path("/proc/self/exe");
    for (long process = getpid(); real_path(fmt::format("/proc/{}/exe", process)) == interpreter;
         process = parent_of(process)) {
        const std::string command = process_file(process, "cmdline");
        const std::vector<std::string_view> words = split(command, {"\0", 1});
        // The dynamic linker and its options may come first.
        auto python = std::ranges::find_if(words, is_python);
        if (python == words.end()) continue;
        if (python != words.begin() && python[-1] == "--argv0" && python + 1 != words.end())
            ++python;
        const Target target = target_of({std::next(python), words.end()});
        if (!target.code.starts_with("from multiprocessing.")) return std::string(target.name);
    }
    return {};
}

constinit const std::string* found_script = nullptr;

// Servers such as vLLM write a title over their arguments before they use the GPU.
[[gnu::constructor]] void note_script() {
    if (!is_python(program_invocation_short_name) || environment::disabled()) return;
    guarded("naming the script", [] { found_script = new std::string(find_script()); });
}

}  // namespace

bool is_python(std::string_view path) { return file_name_of(path).starts_with("python"); }

std::string python_script() { return found_script ? *found_script : std::string(); }

}  // namespace zeshim
