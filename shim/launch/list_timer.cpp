#include "shim/launch/list_timer.hpp"

#include <algorithm>

#include "shim/runtime/raw_handles.hpp"
#include "shim/runtime/runtime.hpp"

namespace zeshim::timing {
namespace {

constexpr std::uint32_t events_per_pool = 64;
constexpr std::size_t max_samples = 16384;

bool same(const ze_kernel_timestamp_data_t& a, const ze_kernel_timestamp_data_t& b) {
    return a.kernelStart == b.kernelStart && a.kernelEnd == b.kernelEnd;
}

}  // namespace

bool Stopwatch::read() noexcept {
    if (outstanding == 0 || !event) return true;
    // The no-GPU mode writes no timestamp, and once the list is idle the driver waits 5 s for one.
    if (runtime().simulated) {
        return api->zeEventQueryStatus(event) == ZE_RESULT_SUCCESS && --outstanding == 0;
    }
    // Twice, because the device may be resetting the event for the list's next execution.
    std::array<ze_kernel_timestamp_result_t, 2> results{};
    for (ze_kernel_timestamp_result_t& result : results) {
        if (api->zeEventQueryStatus(event) != ZE_RESULT_SUCCESS ||
            api->zeEventQueryKernelTimestamp(event, &result) != ZE_RESULT_SUCCESS) {
            return false;
        }
    }
    const ze_kernel_timestamp_data_t& time = results[0].global;
    if (!same(time, results[1].global) || same(time, last)) return false;

    last = time;
    const std::uint64_t ticks = (time.kernelEnd - time.kernelStart) & device->timestamp_mask;
    kernel->add_time(
        static_cast<std::uint64_t>(static_cast<double>(ticks) * 1e9 / device->ticks_per_second));
    return --outstanding == 0;
}

ListTimer::ListTimer(const Api& api, ze_context_handle_t context, Device& device, bool immediate)
    : api_(api), context_(context), device_(device), immediate_(immediate) {
    query_capture_.bind(device.driver->extension(api, "zeCommandListIsGraphCaptureEnabledExp"));
}

bool ListTimer::is_capturing(ze_command_list_handle_t list) const {
    return static_cast<std::uint32_t>(query_capture_(raw_handles::raw(list))) == result_capturing;
}

ListTimer::~ListTimer() {
    reset();
    for (const auto& stopwatch : own_) {
        raw_handles::forget(stopwatch->event);
        stopwatch->owned.reset();  // before its pool
    }
}

std::shared_ptr<Stopwatch> ListTimer::take() {
    if (immediate_) collect();
    if (!idle_.empty()) {
        std::shared_ptr<Stopwatch> stopwatch = std::move(idle_.back());
        idle_.pop_back();
        return stopwatch;
    }
    if (own_.size() >= max_samples) return nullptr;

    if (own_.size() == pools_.size() * events_per_pool) {
        const ze_event_pool_desc_t descriptor{
            .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
            .flags = ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
            .count = events_per_pool};
        idle_.reserve(own_.size() + events_per_pool);
        ze_event_pool_handle_t pool = nullptr;
        check(api_.zeEventPoolCreate(context_, &descriptor, 1, &device_.handle, &pool),
              "zeEventPoolCreate");
        pools_.push_back(own(pool, api_.zeEventPoolDestroy));
    }
    auto stopwatch = std::make_shared<Stopwatch>();
    const ze_event_desc_t descriptor{
        .stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
        .index = static_cast<std::uint32_t>(own_.size() % events_per_pool),
        .signal = ZE_EVENT_SCOPE_FLAG_HOST,
        .wait = ZE_EVENT_SCOPE_FLAG_HOST};
    check(api_.zeEventCreate(pools_.back().get(), &descriptor, &stopwatch->event), "zeEventCreate");
    stopwatch->api = &api_;
    stopwatch->owned = own(stopwatch->event, api_.zeEventDestroy);
    own_.push_back(stopwatch);
    raw_handles::note(api_, ZEL_HANDLE_EVENT, stopwatch->event);
    return stopwatch;
}

void ListTimer::give_back(const std::shared_ptr<Stopwatch>& stopwatch) noexcept {
    if (!stopwatch->owned) return;
    stopwatch->outstanding = 0;
    stopwatch->kernel.reset();
    idle_.push_back(stopwatch);
}

void ListTimer::add(std::shared_ptr<Stopwatch> stopwatch,
                    std::shared_ptr<LaunchStatistics> kernel) {
    if (immediate_ && !stopwatch->owned) collect();
    if (samples_.size() >= 2 * max_samples) return;
    samples_.push_back({std::move(stopwatch), std::move(kernel)});
    if (immediate_) arm(samples_.back());
}

void ListTimer::arm(const Sample& sample) noexcept {
    Stopwatch& stopwatch = *sample.stopwatch;
    // An unread result of another kernel's is lost: its event has been reused.
    const bool resubmitted = !immediate_ && stopwatch.kernel == sample.kernel;
    stopwatch.outstanding = resubmitted ? std::min(stopwatch.outstanding + 1, 2U) : 1;
    stopwatch.kernel = sample.kernel;
    stopwatch.device = &device_;
    in_flight_ = true;
}

void ListTimer::submit() noexcept {
    for (const Sample& sample : samples_) {
        sample.stopwatch->read();
        arm(sample);
    }
}

void ListTimer::collect() noexcept {
    if (!in_flight_) return;
    if (!immediate_) {
        in_flight_ = false;
        for (const Sample& sample : samples_) in_flight_ |= !sample.stopwatch->read();
        return;
    }
    // Launches end roughly in order. An application's event may have been reset unseen, and must
    // not hold up the rest for ever.
    constexpr std::size_t look_ahead = 8;
    for (;;) {
        const auto end =
            samples_.begin() + static_cast<long>(std::min(look_ahead, samples_.size()));
        const auto done = std::find_if(samples_.begin(), end,
                                       [](const Sample& s) { return s.stopwatch->read(); });
        if (done == end) break;
        give_back(done->stopwatch);
        const auto missed = std::remove_if(samples_.begin(), done,
                                           [](const Sample& s) { return !s.stopwatch->owned; });
        samples_.erase(missed, done + 1);
    }
    in_flight_ = !samples_.empty();
}

void ListTimer::reset() noexcept {
    for (const Sample& sample : samples_) {
        sample.stopwatch->read();
        give_back(sample.stopwatch);
    }
    samples_.clear();
    in_flight_ = false;
}

}  // namespace zeshim::timing
