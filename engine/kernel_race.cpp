#include "engine/kernel_race.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <utility>

#include "engine/decision_log.hpp"
#include "policies/choice/contenders.hpp"
#include "policies/choice/judgement.hpp"
#include "policies/choice/occupancy.hpp"
#include "policies/cure.hpp"

namespace zeshim::engine {
namespace {

using Races = std::vector<std::weak_ptr<KernelRace>>;
constinit Races* begun = nullptr;  // under tables_lock

void note_begun(const std::shared_ptr<KernelRace>& race) {
    const std::lock_guard guard(tables_lock);
    if (!begun) begun = std::make_unique<Races>().release();
    if (begun->size() == begun->capacity())
        std::erase_if(*begun, [](const auto& each) { return each.expired(); });
    begun->push_back(race);
}

}  // namespace

std::shared_ptr<KernelRace> KernelRace::start(std::shared_ptr<Module> module,
                                              std::shared_ptr<const Decision> decision,
                                              Repeat repeat) {
    if (contenders_of(decision->kernel).empty()) return nullptr;
    auto race = std::make_shared<KernelRace>(std::move(module), std::move(decision));
    race->repeat_ = repeat;
    if (log_pending(*race->module_, *race->decision_)) race->repeat_ = Repeat::written;
    note_begun(race);
    return race;
}

KernelRace::KernelRace(std::shared_ptr<Module> module, std::shared_ptr<const Decision> decision)
    : module_(std::move(module)),
      decision_(std::move(decision)),
      contenders_(contenders_of(kernel())),
      static_choice_(number_of(kernel().chosen())),
      process_(getpid()) {}

std::uint32_t KernelRace::number_of(const Trial* build) const {
    return std::ranges::find(contenders_, build) - contenders_.begin();
}

log::Race KernelRace::blank_record(std::uint64_t from_items) const {
    log::Race record{.kernel_id = module_->kernel_id(kernel().name),
                     .name = kernel().name,
                     .from_items = from_items};
    if (kernel().launch_group_items != 0) record.for_group_items = kernel().launch_group_items;
    for (const Trial* build : contenders_) {
        const Recipe recipe = build ? build->recipe : Recipe{};
        log::RaceContender& contender = record.contenders.emplace_back(log::RaceContender{
            .build = recipe.label(),
            .binary = (build ? build->binary->hash : module_->original().hash).hex(),
            .figures = build ? logged_figures(*build) : kernel().before});
        for (const Step& step : recipe.steps) contender.cures.emplace_back(step.cure->full_name);
    }
    return record;
}

// Times belong to the whole device, where a build belongs only to its model.
Hash KernelRace::cache_key(std::uint64_t size_class) const {
    Hash key = Hash(module_->toolchain().hash).add(decision_->original_code.value_or(Hash()));
    key.add(module_->device.pci_id)
        .add(module_->device.hardware_threads)
        .add(kernel().name)
        .add(kernel().launch_group_items)
        .add(size_class)
        .add(std::bit_cast<std::uint64_t>(kernel().settings.rebuild.min_gain));
    for (const Trial* build : contenders_) key.add(build ? build->binary->hash : Hash());
    return key;
}

// Ranks that wait for each other lose least if all run the slow build at once, so they share a
// seed.
KernelRace::SizeClass& KernelRace::open(std::uint64_t size_class, std::uint64_t from_items) {
    if (const auto known = classes_.find(size_class); known != classes_.end()) return known->second;
    const auto& settings = kernel().settings.rebuild;
    const RaceStore store(module_->host, cache_key(size_class),
                          settings.select == Select::remeasure);
    StoredRace stored = store.load();
    const Race::Field field{contenders_.size(), static_choice_, settings.min_gain};
    const std::uint64_t seed = Hash().add(kernel().name).add(size_class).low();
    SizeClass& sized =
        classes_
            .emplace(size_class, SizeClass{store, stored.times.size(),
                                           Race(field, seed,
                                                stored.has_verdict() ? std::vector<log::RaceTime>{}
                                                                     : stored.times),
                                           blank_record(from_items)})
            .first->second;
    if (adopt(sized, std::move(stored))) return sized;
    for (std::uint32_t each = 0; each < contenders_.size(); ++each) {
        if (withdrawn_[each]) sized.race.withdraw(each);
    }
    // Launches that come while the process exits would leave their times to nobody.
    if (has_ended_) sized.race.break_off();
    publish_if_over(sized);
    return sized;
}

// Returns whether it holds a verdict, which then ends this process's race too.
bool KernelRace::adopt(SizeClass& sized, StoredRace stored) {
    if (!stored.has_verdict() || stored.winner >= contenders_.size()) return false;
    sized.record.cached = true;
    publish(sized, std::move(stored));
    return true;
}

void KernelRace::publish(SizeClass& sized, StoredRace ended) {
    sized.winner = ended.winner;
    sized.record.winner = sized.record.contenders.at(ended.winner).build;
    sized.record.times = std::move(ended.times);
    sized.record.outcome = std::move(ended.outcome);
    module_->host.log_race(sized.record);
}

// The first verdict to reach the cache holds for all ranks. A build that one process could not load
// says nothing of the others, so a race without it stays here.
void KernelRace::publish_if_over(SizeClass& sized) {
    const std::optional<RaceOutcome> outcome = sized.race.outcome();
    if (!outcome || sized.is_over()) return;
    const StoredRace own{
        .outcome = enum_name(*outcome), .winner = sized.race.leader(), .times = sized.race.times()};
    if (!own.has_verdict()) sized.store.add_times(own.times, sized.loaded_times);
    const std::optional<StoredRace> others =
        own.has_verdict() && withdrawn_.none() ? sized.store.settle(own) : sized.store.load();
    if (!others || !adopt(sized, *others)) publish(sized, own);
}

SizeChoice KernelRace::without_race(RaceOutcome why, GroupRange range) {
    if (!unraced_) {
        log::Race record = blank_record(0);
        record.outcome = enum_name(why);
        record.winner = record.contenders.at(static_choice_).build;
        module_->host.log_race(unraced_.emplace(std::move(record)));
    }
    return {contenders_[static_choice_], range};
}

SizeChoice KernelRace::next(const LaunchShape& launch, const LaunchSize& size,
                            const std::optional<Race::Launch>& timed) {
    const std::lock_guard guard(lock_);
    if (module_->host.simulated) return without_race(RaceOutcome::untimed, {});
    const std::uint32_t fitting =
        resident_groups(module_->device, contenders_[static_choice_]->figures, size.group_items,
                        launch.local_argument_bytes)
            .value_or(0);
    if (size.groups <= fitting) return without_race(RaceOutcome::fits, {0, fitting});

    const std::uint64_t size_class = size_class_of(size.items());
    const std::uint64_t from_items = std::max(size_class, fitting * size.group_items + 1);
    SizeClass& sized = open(size_class, from_items);
    Race::Contenders takers;
    for (std::size_t i = 0; i < contenders_.size(); ++i)
        takers[i] = !withdrawn_[i] && (!contenders_[i] || takes(kernel(), *contenders_[i], launch));
    if (sized.is_over()) {
        const std::uint32_t runner = takers[sized.winner] ? sized.winner : static_choice_;
        return {contenders_[runner], size.range(from_items, 2 * size_class),
                runner != sized.winner};
    }
    const Race::Turn turn = sized.race.next(timed, takers);
    publish_if_over(sized);
    return {contenders_[turn.contender], std::nullopt, turn.contender != static_choice_,
            turn.to_time};
}

void KernelRace::report(const log::RaceTime& turn, std::optional<std::uint64_t> time_ns) {
    constexpr std::size_t times_between_looks = 32;
    const std::lock_guard guard(lock_);
    SizeClass& sized = classes_.at(size_class_of(turn.items));
    if (sized.is_over()) return;
    sized.race.report(turn, time_ns);
    publish_if_over(sized);
    // Another rank may have finished first.
    if (!sized.is_over() && time_ns && sized.race.times().size() % times_between_looks == 0)
        adopt(sized, sized.store.load());
}

void KernelRace::withdraw(const Trial& build) {
    const std::lock_guard guard(lock_);
    withdrawn_.set(number_of(&build));
    for (auto& [size_class, sized] : classes_) {
        if (sized.is_over()) continue;
        sized.race.withdraw(number_of(&build));
        publish_if_over(sized);
    }
}

void KernelRace::break_off() noexcept try {
    if (process_ != getpid()) return;
    const std::lock_guard guard(lock_);
    if (std::exchange(has_ended_, true)) return;
    std::vector<log::Race> records;
    if (unraced_) records.push_back(*unraced_);
    for (auto& [size_class, sized] : classes_) {
        if (!sized.is_over()) sized.race.break_off();
        publish_if_over(sized);
        records.push_back(sized.record);
    }
    log_decision(*module_, *decision_, repeat_, records);
} catch (const std::exception&) {
    return;  // the log has the kernel as pending
}

void break_off_races() noexcept {
    std::unique_lock guard(tables_lock);
    const std::unique_ptr<Races> races(std::exchange(begun, nullptr));
    guard.unlock();
    if (!races) return;
    for (const std::weak_ptr<KernelRace>& each : *races) {
        if (const std::shared_ptr<KernelRace> race = each.lock()) race->break_off();
    }
}

}  // namespace zeshim::engine
