// The timeline, in the Trace Event format that Perfetto and Chrome open.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cli/output/json.hpp"
#include "cli/output/report.hpp"

namespace zeshim::cli {
namespace {

// Tracks stand in this order.
enum class TrackKind : std::uint8_t { thread, candidates, list };
using TrackKey = std::pair<TrackKind, std::uint32_t>;

TrackKey track_of(const log::Span& span) {
    if (span.kind == "candidate") return {TrackKind::candidates, 0};
    return {span.kind == "launch" ? TrackKind::list : TrackKind::thread, span.track};
}

std::string title_of(const TrackKey& track, std::uint32_t process) {
    const auto [kind, number] = track;
    if (kind == TrackKind::candidates) return "zeshim's builds";
    if (kind == TrackKind::list)
        return number == 0 ? "other lists" : fmt::format("list {}", number);
    return number == process ? "main thread" : fmt::format("thread {}", number);
}

std::string title_of(const ProcessTimeline& process) {
    const std::string place =
        fmt::format("{} on {}, pid {}", process.app, process.host, process.stamp.pid);
    return process.stamp.rank ? fmt::format("rank {}: {}", *process.stamp.rank, place) : place;
}

class TraceWriter {
public:
    explicit TraceWriter(const Report& report) {
        for (const KernelRow& row : report.rows) kernels_.emplace(row.record.kernel_id, &row);
        for (const ProcessTimeline& process : report.job.timelines) {
            for (const log::Span& span : process.spans)
                origin_ns_ = std::min(origin_ns_, span.start_ns);
        }
    }

    // Processes are numbered anew, since those of two hosts can share an id.
    void add(const ProcessTimeline& process) {
        if (process.spans.empty()) return;
        ++process_;
        name("process_name", 0, title_of(process));
        std::map<TrackKey, std::vector<const log::Span*>> tracks;
        for (const log::Span& span : process.spans) {
            if (!is_of_kernel(span) || kernels_.contains(span.subject))
                tracks[track_of(span)].push_back(&span);
        }
        for (auto& [track, spans] : tracks) add_track(title_of(track, process.stamp.pid), spans);
        if (!process.cut_at_ms) return;
        write({{"name", "the recording was cut here"},
               {"ph", "i"},
               {"s", "p"},
               {"ts", microseconds(*process.cut_at_ms * 1'000'000)},
               {"pid", process_}});
    }

    std::string finish() && { return std::move(output_ += "\n]}\n"); }

private:
    static bool is_of_kernel(const log::Span& span) {
        return span.kind != "module" && span.kind != "synchronize";
    }

    double microseconds(std::uint64_t time_ns) const {
        return static_cast<double>(time_ns - std::min(time_ns, origin_ns_)) / 1e3;
    }

    void write(const Json& event) {
        output_ += output_.back() == '[' ? "\n" : ",\n";
        output_ += event.dump(-1, ' ', true, Json::error_handler_t::replace);
    }

    void name(const char* what, std::uint32_t thread, const std::string& title) {
        write({{"name", what},
               {"ph", "M"},
               {"pid", process_},
               {"tid", thread},
               {"args", {{"name", title}}}});
    }

    // Viewers drop slices that overlap without nesting, so those get further lanes.
    void add_track(const std::string& title, std::vector<const log::Span*>& spans) {
        std::ranges::stable_sort(spans, {}, &log::Span::start_ns);
        std::multimap<std::uint64_t, std::uint32_t> busy;  // lanes, by the end of their slice
        std::set<std::uint32_t> idle;
        for (const log::Span* span : spans) {
            while (!busy.empty() && busy.begin()->first <= span->start_ns)
                idle.insert(busy.extract(busy.begin()).mapped());
            if (idle.empty()) {
                idle.insert(++last_lane_);
                name("thread_name", last_lane_,
                     busy.empty() ? title : fmt::format("{} ({})", title, busy.size() + 1));
            }
            const std::uint32_t lane = idle.extract(idle.begin()).value();
            busy.emplace(span->start_ns + span->duration_ns.value_or(0), lane);
            add_span(*span, lane);
        }
    }

    void add_span(const log::Span& span, std::uint32_t lane) {
        Json event{{"name", span.subject},
                   {"cat", span.kind},
                   {"pid", process_},
                   {"tid", lane},
                   {"ts", microseconds(span.start_ns)},
                   {"ph", span.duration_ns ? "X" : "i"}};
        if (span.duration_ns) event["dur"] = static_cast<double>(*span.duration_ns) / 1e3;
        if (span.kind == "module") event["name"] = "build module " + span.subject;
        if (is_of_kernel(span)) {
            const KernelRow& row = *kernels_.at(span.subject);
            event["name"] = row.short_name;
            if (span.kind == "wait") event["name"] = "wait for " + row.short_name;
            if (span.kind == "candidate")
                event["name"] = fmt::format("{} for {}", span.build.value_or(""), row.short_name);
            event["args"] = {{"kernel_id", span.subject}};
            if (span.build) event["args"]["build"] = *span.build;
        }
        write(event);
    }

    std::map<std::string, const KernelRow*> kernels_;
    std::uint64_t origin_ns_ = UINT64_MAX;
    std::uint32_t process_ = 0;
    // Above every process's number: a thread that has its process's id is taken for the main one.
    std::uint32_t last_lane_ = 1'000'000;
    std::string output_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
};

}  // namespace

std::string render_trace(const Report& report) {
    std::vector<const ProcessTimeline*> processes;
    for (const ProcessTimeline& process : report.job.timelines) processes.push_back(&process);
    std::ranges::stable_sort(processes, {},
                             [](const auto* process) { return process->stamp.rank; });
    TraceWriter writer(report);
    for (const ProcessTimeline* process : processes) writer.add(*process);
    return std::move(writer).finish();
}

}  // namespace zeshim::cli
