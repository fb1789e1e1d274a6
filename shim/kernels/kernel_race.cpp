#include "shim/kernels/kernel_race.hpp"

#include <unistd.h>

#include <algorithm>

#include "engine/decision_log.hpp"
#include "shim/runtime.hpp"

namespace zeshim {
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

std::uint32_t index_of(const std::vector<Entrant>& entrants, const Trial* trial) {
    return std::ranges::find(entrants, trial, &Entrant::trial) - entrants.begin();
}

}  // namespace

std::shared_ptr<KernelRace> KernelRace::start(std::shared_ptr<engine::Module> module,
                                              std::shared_ptr<const engine::Search> search) {
    std::vector<Entrant> entrants = entrants_of(search->decision()->kernel);
    if (entrants.empty()) return nullptr;
    auto race =
        std::make_shared<KernelRace>(std::move(module), std::move(search), std::move(entrants));
    if (runtime().simulated) {
        race->race_.stop(RaceOutcome::untimed);
        race->publish_if_over();
    } else if (race->kernel().settings.rebuild.select != Select::remeasure) {
        race->recall_verdict();
    }
    if (!race->winner()) note_begun(race);
    return race;
}

// Ranks that wait for each other lose least if all run the slow build at once, so they share a
// seed.
KernelRace::KernelRace(std::shared_ptr<engine::Module> module,
                       std::shared_ptr<const engine::Search> search, std::vector<Entrant> entrants)
    : search_(std::move(search)),
      entrants_(std::move(entrants)),
      static_choice_(index_of(entrants_, kernel().chosen())),
      process_(getpid()),
      module_(std::move(module)),
      race_(entrants_.size(), static_choice_, Hash().add(kernel().name).low()),
      winner_(static_choice_) {}

log::Race KernelRace::blank_record() const {
    log::Race record{.kernel_id = module_->kernel_id(kernel().name), .name = kernel().name};
    if (kernel().launch_group_items != 0) record.for_group_items = kernel().launch_group_items;
    for (const auto& [trial, cures] : entrants_) {
        const std::optional<Hash> binary =
            trial ? trial->binary : search_->decision()->original_hash;
        record.contenders.push_back(
            {.build = (trial ? trial->recipe : Recipe{}).label(),
             .cures = cures,
             .binary = binary ? std::optional(binary->hex()) : std::nullopt,
             .figures = trial ? engine::logged_figures(*trial) : kernel().before});
    }
    return record;
}

void KernelRace::recall_verdict() {
    std::optional<log::Race> known = engine::BuildCache(*module_).load_race(kernel());
    const std::vector<log::RaceContender> own = blank_record().contenders;
    constexpr auto build = &log::RaceContender::build;
    if (!known || !std::ranges::equal(known->contenders, own, {}, build, build)) return;
    const auto winner = std::ranges::find(own, known->winner, build);
    if (winner == own.end()) return;
    winner_ = winner - own.begin();
    is_over_ = true;
    known->cached = true;
    if (runtime().log.is_news(Hash().add(known->kernel_id).add(kernel().launch_group_items)))
        runtime().log.write(*known);
}

void KernelRace::publish_if_over() {
    const std::optional<RaceOutcome> outcome = race_.outcome();
    if (!outcome || is_over_) return;
    winner_ = race_.leader();
    is_over_ = true;
    log::Race record = blank_record();
    record.outcome = enum_name(*outcome);
    record.winner = record.contenders.at(winner_).build;
    record.times = race_.times();
    if (outcome == RaceOutcome::measured || outcome == RaceOutcome::inconclusive)
        engine::BuildCache(*module_).store_race(kernel(), record);
    runtime().log.write(record);
}

Race::Turn KernelRace::next(const std::optional<Race::Shape>& shape, Race::Contenders takers) {
    const std::lock_guard guard(lock_);
    const Race::Turn turn = race_.next(shape, takers);
    publish_if_over();
    return turn;
}

void KernelRace::report(const log::RaceTime& turn, std::optional<std::uint64_t> time_ns) {
    const std::lock_guard guard(lock_);
    race_.report(turn, time_ns);
    publish_if_over();
}

void KernelRace::withdraw(std::uint32_t contender) {
    const std::lock_guard guard(lock_);
    race_.withdraw(contender);
}

void KernelRace::break_off() noexcept {
    if (is_over_ || process_ != getpid()) return;
    guarded("ending a race", [&] {
        const std::lock_guard guard(lock_);
        race_.stop(RaceOutcome::unfinished);
        publish_if_over();
    });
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

}  // namespace zeshim
