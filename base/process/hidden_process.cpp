#include "base/process/hidden_process.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "base/process/keeper.hpp"
#include "base/signal_mask.hpp"

namespace zeshim {
namespace {

auto owner_of(const keeper::Mapping& mapping) {
    const auto unmap = [size = mapping.size](void* address) { munmap(address, size); };
    return std::unique_ptr<void, decltype(unmap)>(mapping.address, unmap);
}

Bytes content_of(const keeper::Mapping& mapping) {
    Bytes bytes(mapping.size);
    if (!bytes.empty()) keeper::copy_out(mapping, bytes.data());
    return bytes;
}

std::string last_line(std::string_view lines) {
    constexpr std::size_t longest = 300;
    lines = lines.substr(0, lines.find_last_not_of(" \r\n") + 1);
    return std::string(lines.substr(lines.rfind('\n') + 1, longest));
}

}  // namespace

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
    std::vector<char*> pointers;
    for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

HiddenRun run_hidden(const HiddenCommand& command, ByteView input, const Deadline& deadline) {
    constexpr std::size_t stack_bytes = 64 << 10;
    Bytes stacks(3 * stack_bytes);
    const std::vector<char*> arguments = pointers_to(command.arguments);
    const std::vector<char*> environment = pointers_to(command.environment);
    keeper::Request request{.arguments = arguments.data(),
                            .environment = environment.data(),
                            .directory = command.directory.c_str(),
                            .input = input.data(),
                            .input_size = input.size(),
                            .deadline = to_timespec(deadline.at_ms),
                            .is_called_off = reinterpret_cast<const bool*>(deadline.is_called_off),
                            .keeper_stack_top = stacks.data() + 2 * stack_bytes,
                            .program_stack_top = stacks.data() + stack_bytes,
                            .application = getpid()};
    pid_t keeper = -1;
    {
        const auto blocked = SignalMask::block_all();
        keeper = keeper::start(&request, stacks.data() + stacks.size());
        if (keeper < 0) throw_errno("start", command.arguments.at(0));
    }
    // Not by waitpid, at which a thread can be cancelled.
    int keeper_status = 0;
    while (syscall(SYS_wait4, keeper, &keeper_status, __WCLONE, nullptr) < 0 && errno == EINTR) {
    }

    const std::array mappings{owner_of(request.output), owner_of(request.messages)};
    if (request.failed_call) {
        throw std::system_error(
            request.error, std::generic_category(),
            fmt::format("for {}, cannot {}", command.arguments.at(0), request.failed_call));
    }
    const int status = WIFSIGNALED(keeper_status) ? keeper_status : request.status;
    return {.timed_out = request.timed_out,
            .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
            .exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
            .output = content_of(request.output),
            .last_message = last_line(as_text(content_of(request.messages)))};
}

}  // namespace zeshim
