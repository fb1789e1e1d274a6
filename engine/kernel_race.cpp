#include "engine/kernel_race.hpp"

#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "engine/decision_log.hpp"
#include "policies/choice/judgement.hpp"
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
    if (race->module_->host.simulated) {
        race->has_had_launches_ = true;
        race->race_.stop(RaceOutcome::untimed);
        race->publish_if_over();
    } else if (race->kernel().settings.rebuild.select == Select::remeasure ||
               !race->recall_verdict()) {
        if (log_pending(*race->module_, *race->decision_)) race->repeat_ = Repeat::written;
        note_begun(race);
    }
    return race;
}

// Ranks that wait for each other lose least if all run the slow build at once, so they share a
// seed.
KernelRace::KernelRace(std::shared_ptr<Module> module, std::shared_ptr<const Decision> decision)
    : module_(std::move(module)),
      decision_(std::move(decision)),
      contenders_(contenders_of(kernel())),
      static_choice_(number_of(kernel().chosen())),
      process_(getpid()),
      race_(contenders_.size(), static_choice_, Hash().add(kernel().name).low()),
      winner_(static_choice_) {}

std::uint32_t KernelRace::number_of(const Trial* build) const {
    return std::ranges::find(contenders_, build) - contenders_.begin();
}

log::Race KernelRace::blank_record() const {
    log::Race record{.kernel_id = module_->kernel_id(kernel().name), .name = kernel().name};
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
Hash KernelRace::cache_key() const {
    Hash key = Hash(module_->toolchain().hash).add(decision_->original_code.value_or(Hash()));
    key.add(module_->device.pci_id)
        .add(module_->device.hardware_threads)
        .add(kernel().name)
        .add(kernel().launch_group_items);
    for (const Trial* build : contenders_) key.add(build ? build->binary->hash : Hash());
    return key;
}

bool KernelRace::recall_verdict() {
    std::optional<log::Race> known = module_->host.cache.load_entry<log::Race>(cache_key());
    if (!known) return false;
    const log::Race own = blank_record();
    const auto winner =
        std::ranges::find(own.contenders, known->winner, &log::RaceContender::build);
    if (winner == own.contenders.end()) return false;
    winner_ = winner - own.contenders.begin();
    known->kernel_id = own.kernel_id;
    known->contenders = own.contenders;
    known->cached = has_had_launches_ = true;
    publish(*known);
    return true;
}

void KernelRace::publish(const log::Race& record) {
    is_over_ = true;
    if (has_had_launches_) module_->host.log_race(record);
    log_decision(*module_, *decision_, repeat_, &record);
}

void KernelRace::publish_if_over() {
    const std::optional<RaceOutcome> outcome = race_.outcome();
    if (!outcome || is_over_) return;
    winner_ = race_.leader();
    log::Race record = blank_record();
    record.outcome = enum_name(*outcome);
    record.winner = record.contenders.at(winner_).build;
    record.times = race_.times();
    publish(record);
    if (outcome == RaceOutcome::measured || outcome == RaceOutcome::inconclusive)
        module_->host.cache.store_entry(cache_key(), record);
}

KernelRace::Turn KernelRace::next(const LaunchShape& launch,
                                  const std::optional<Race::Shape>& shape) {
    Race::Contenders takers;
    for (std::size_t i = 0; i < contenders_.size(); ++i)
        takers[i] = !contenders_[i] || takes(kernel(), *contenders_[i], launch);
    if (is_over_) {
        const std::uint32_t runner = takers[winner_] ? winner_ : static_choice_;
        return {contenders_[runner], runner != winner_, true};
    }
    const std::lock_guard guard(lock_);
    has_had_launches_ = true;
    const Race::Turn turn = race_.next(shape, takers);
    publish_if_over();
    return {contenders_[turn.contender], turn.contender != static_choice_, false, turn.to_time};
}

void KernelRace::report(const log::RaceTime& turn, std::optional<std::uint64_t> time_ns) {
    const std::lock_guard guard(lock_);
    race_.report(turn, time_ns);
    publish_if_over();
}

void KernelRace::withdraw(const Trial& build) {
    const std::lock_guard guard(lock_);
    race_.withdraw(number_of(&build));
}

void KernelRace::break_off() noexcept try {
    if (is_over_ || process_ != getpid()) return;
    const std::lock_guard guard(lock_);
    race_.stop(RaceOutcome::unfinished);
    publish_if_over();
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
