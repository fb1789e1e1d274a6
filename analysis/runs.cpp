#include "analysis/runs.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <map>
#include <set>
#include <system_error>

#include "base/file.hpp"
#include "formats/log/reader.hpp"

namespace zeshim {
namespace {

class ProcessRecords : public log::Sink {
public:
    explicit ProcessRecords(bool all) : all_(all) {}

    void take(const log::Stamp& stamp, log::AnyRecord record) override {
        if (const auto* process = std::get_if<const log::Process*>(&record))
            found.push_back({{}, stamp, **process});
    }
    bool wants_more() const override { return all_ || found.empty(); }

    std::vector<LoggedProcess> found;

private:
    bool all_;
};

bool is_regular(const std::string& path) {
    std::error_code unreadable;
    return std::filesystem::is_regular_file(path, unreadable);
}

std::vector<LoggedProcess> processes_in(log::Reader& reader, const std::string& path, bool all) {
    ProcessRecords records(all);
    try {
        const File file(path, O_RDONLY);
        reader.read(file, records);
        const struct stat status = file.status();
        const timespec written = status.st_mtim;
        const std::uint64_t written_ms = written.tv_sec * 1000 + written.tv_nsec / 1'000'000;
        // A process that found the disk full has still given its file the name of its run.
        if (status.st_size == 0 && path.ends_with(".jsonl")) {
            const std::string name = path.substr(path.rfind('/') + 1);
            records.found.push_back({{}, {written_ms, name.substr(0, name.find('.'))}});
        }
        for (LoggedProcess& process : records.found) {
            process.path = path;
            process.last_write_ms = written_ms;
        }
    } catch (const std::runtime_error&) {
        return {};  // whoever reads the whole file reports it
    }
    return std::move(records.found);
}

// Process ids are reused, so the two must also be close in time. A parent may be silent for long
// before it starts a child, and may make its own first call only while the child runs.
bool could_be_parent(const LoggedProcess& parent, const LoggedProcess& child) {
    constexpr std::uint64_t day_ms = 24ULL * 60 * 60 * 1000;
    return parent.stamp.time_ms <= child.last_write_ms &&
           child.stamp.time_ms <= parent.last_write_ms + day_ms;
}

// Maps a run's id to that of the run that started it.
std::map<std::string, std::string> parent_runs(const std::vector<LoggedProcess>& oldest_first) {
    std::map<std::pair<std::string, std::uint32_t>, std::vector<const LoggedProcess*>> by_pid;
    for (const LoggedProcess& process : oldest_first) {
        if (process.stamp.pid == 0) continue;  // its log is empty
        by_pid[{process.record.host, process.stamp.pid}].push_back(&process);
    }
    std::map<std::string, std::string> parents;
    for (const LoggedProcess& child : oldest_first) {
        const LoggedProcess* parent = nullptr;
        for (const LoggedProcess* other : by_pid[{child.record.host, child.record.parent_pid}]) {
            if (parent != nullptr && other->stamp.time_ms > child.stamp.time_ms) break;
            if (could_be_parent(*other, child)) parent = other;
        }
        if (parent != nullptr && parent->stamp.run != child.stamp.run) {
            parents.emplace(child.stamp.run, parent->stamp.run);
        }
    }
    return parents;
}

std::string root_of(std::string run, const std::map<std::string, std::string>& parents) {
    std::set<std::string> visited;
    while (parents.contains(run) && visited.insert(run).second) run = parents.at(run);
    return run;
}

}  // namespace

std::vector<std::string> files_in(const std::string& folder) {
    std::vector<std::string> files;
    try {
        for (const std::string& name : File(folder, O_RDONLY | O_DIRECTORY).list()) {
            std::string path = folder + (folder.ends_with('/') ? "" : "/") + name;
            if (!name.starts_with('.') && is_regular(path)) files.push_back(std::move(path));
        }
    } catch (const std::system_error& error) {
        if (error.code() != std::errc::no_such_file_or_directory) throw;
    }
    std::ranges::sort(files);
    return files;
}

std::vector<LoggedProcess> logged_processes(const std::vector<std::string>& files,
                                            const std::vector<std::string>& joined) {
    const std::set<std::string> read_whole(joined.begin(), joined.end());
    log::Reader reader;
    std::vector<LoggedProcess> processes;
    for (const std::string& path : files) {
        if (!is_regular(path)) continue;
        std::ranges::move(processes_in(reader, path, read_whole.contains(path)),
                          std::back_inserter(processes));
    }
    return processes;
}

std::vector<Run> group_into_runs(std::vector<LoggedProcess> processes) {
    const auto started = [](const LoggedProcess& process) { return process.stamp.time_ms; };
    std::ranges::stable_sort(processes, {}, started);
    const std::map<std::string, std::string> parents = parent_runs(processes);

    std::vector<Run> runs;
    std::map<std::string, std::size_t> index;
    for (LoggedProcess& process : processes) {
        const auto [place, is_new] =
            index.emplace(root_of(process.stamp.run, parents), runs.size());
        if (is_new) runs.push_back({place->first, {}});
        runs[place->second].processes.push_back(std::move(process));
    }
    std::ranges::stable_sort(runs, {},
                             [&](const Run& run) { return started(run.processes.back()); });
    return runs;
}

}  // namespace zeshim
