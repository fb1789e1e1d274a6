#include "cli/commands/findings.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "analysis/saved_findings.hpp"
#include "base/file.hpp"
#include "cli/command.hpp"
#include "policies/device.hpp"

namespace zeshim::cli {
namespace {

enum class InputKind : std::uint8_t { logs, saved, code };

// The first bytes, which a pipe keeps for its next reader.
std::string peek(const File& file) {
    std::string start(256, '\0');
    ssize_t size = ::pread(file.descriptor(), start.data(), start.size(), 0);
    std::array<int, 2> ends{};
    if (size < 0 && ::pipe2(ends.data(), O_CLOEXEC) == 0) {
        const File copy = File::adopt(ends[0], "a pipe");
        const File inlet = File::adopt(ends[1], "a pipe");
        size = ::tee(file.descriptor(), inlet.descriptor(), start.size(), 0);
        if (size > 0) size = ::read(copy.descriptor(), start.data(), start.size());
    }
    return start.substr(0, std::max<ssize_t>(size, 0));
}

// A named pipe must keep a reader, so the files stay open while this lives.
class SortedInputs {
public:
    explicit SortedInputs(const std::vector<std::string>& paths) {
        for (const std::string& path : paths) {
            const InputKind own = kind_of(path);
            if (&path != paths.data() && own != kind) {
                throw CommandError(fmt::format(
                    "{} and {} are of different kinds: give logs, reports or programs, and no mix",
                    paths.front(), path));
            }
            kind = own;
        }
    }

    InputKind kind = InputKind::logs;
    std::vector<File> files;

private:
    // What is none of them goes to the log's reader, which says what is wrong with it.
    InputKind kind_of(const std::string& path) {
        if (::access(path.c_str(), R_OK) != 0) return InputKind::logs;
        if (!std::filesystem::is_directory(path)) {
            File file(path, O_RDONLY);
            const bool is_saved = starts_saved_findings(peek(file));
            if (is_saved || !S_ISREG(file.status().st_mode)) files.push_back(std::move(file));
            if (is_saved) return InputKind::saved;
        }
        if (holds_logs(path)) return InputKind::logs;
        if (holds_gpu_code(path)) return InputKind::code;
        if (!path.ends_with(".json")) return InputKind::logs;
        files.emplace_back(path, O_RDONLY);
        return InputKind::saved;
    }
};

Findings read_saved(const std::vector<File>& files) {
    Findings findings;
    for (const File& file : files) {
        try {
            findings.is_baseline |=
                add_saved_findings(as_text(file.read_all(max_saved_findings_bytes)),
                                   findings.job) == SavedKind::baseline;
        } catch (const FormatError& error) {
            throw CommandError(fmt::format("{}: {}", file.path(), error.what()));
        }
    }
    return findings;
}

Job build_files(const LogInput& input, const FindingsRequest& request) {
    FileInput files = request.files;
    files.files = input.paths;
    InspectionRequest wanted{
        .devices = request.filter.devices, .kernels = request.filter.kernels, .app = input.app};
    if (request.as_built) wanted.assignments = {"rebuild.use=original"};
    const auto inspection = inspect_files(files, std::move(wanted));
    if (inspection->failed())
        throw CommandError("not every kernel was built, so nothing is judged");
    return inspection->job();
}

}  // namespace

Findings load_findings(const LogInput& input, const FindingsRequest& request) {
    const SortedInputs inputs(input.paths);
    if (inputs.kind != InputKind::logs && (!input.run.empty() || !input.ranks.empty()))
        throw CommandError("--run and --rank are for logs");
    Findings findings;
    if (inputs.kind == InputKind::logs) findings.job = load_job(input);
    if (inputs.kind == InputKind::saved) findings = read_saved(inputs.files);
    if (inputs.kind == InputKind::code) findings.job = build_files(input, request);
    findings.filter = request.filter;
    if (inputs.kind == InputKind::code) findings.filter.devices.clear();
    // A number that picks a chip to simulate stands for its family here, unless a log can match it.
    for (std::string& device : findings.filter.devices) {
        const std::optional<DeviceInfo> model = device_of_model(device);
        if (model && (model->ip_version != 0 || inputs.kind == InputKind::saved))
            device = model->family;
    }
    for (KernelRow& row : findings.job.kernels) {
        // The launches that ran a rebuild would have run the original.
        if (request.as_built && !row.is_rescued()) row.record.applied = false;
    }
    return findings;
}

}  // namespace zeshim::cli
