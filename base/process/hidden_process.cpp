#include "base/process/hidden_process.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/clock.hpp"
#include "base/file.hpp"
#include "base/process/keeper.hpp"
#include "base/signal_mask.hpp"

namespace zeshim {
namespace {

class OwnedMapping {
public:
    explicit OwnedMapping(keeper::Mapping mapping) : mapping_(mapping) {}
    OwnedMapping(const OwnedMapping&) = delete;
    OwnedMapping& operator=(const OwnedMapping&) = delete;
    ~OwnedMapping() {
        if (mapping_.address) munmap(mapping_.address, mapping_.size);
    }

    Bytes content() const {
        Bytes bytes(mapping_.address ? mapping_.size : 0);
        if (!bytes.empty()) keeper::copy_out(mapping_, bytes.data());
        return bytes;
    }

private:
    keeper::Mapping mapping_;
};

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
    std::vector<char*> pointers;
    for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

std::string last_line(std::string_view lines) {
    constexpr std::size_t longest = 300;
    lines = lines.substr(0, lines.find_last_not_of(" \r\n") + 1);
    return std::string(lines.substr(lines.rfind('\n') + 1, longest));
}

}  // namespace

HiddenRun run_hidden(const HiddenCommand& command, ByteView input, double deadline_ms) {
    constexpr std::size_t stack_bytes = 64 << 10;
    Bytes stacks(2 * stack_bytes);
    const std::vector<char*> arguments = pointers_to(command.arguments);
    const std::vector<char*> environment = pointers_to(command.environment);
    keeper::Request request{.arguments = arguments.data(),
                            .environment = environment.data(),
                            .directory = command.directory.c_str(),
                            .input = input.data(),
                            .input_size = input.size(),
                            .deadline = to_timespec(deadline_ms),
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

    const OwnedMapping output(request.output);
    const OwnedMapping messages(request.messages);
    if (request.failed_call) {
        throw std::system_error(
            request.error, std::generic_category(),
            fmt::format("for {}, cannot {}", command.arguments.at(0), request.failed_call));
    }
    const int status = WIFSIGNALED(keeper_status) ? keeper_status : request.status;
    return {.timed_out = request.timed_out,
            .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
            .exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
            .output = output.content(),
            .last_message = last_line(as_text(messages.content()))};
}

}  // namespace zeshim
