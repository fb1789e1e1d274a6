#include "shim/kernels/rebuild.hpp"

#include "policies/choice/judgement.hpp"
#include "shim/driver/raw_handles.hpp"
#include "shim/runtime.hpp"

namespace zeshim {

Rebuild::Rebuild(ModuleState& module, std::shared_ptr<engine::Search> search,
                 std::shared_ptr<LaunchStatistics> statistics)
    : module_(module), search_(std::move(search)), statistics_(std::move(statistics)) {}

Rebuild::Loaded::~Loaded() {
    if (kernel) raw_handles::forget(kernel.get());
}

bool Rebuild::await() noexcept {
    if (trial_) return true;
    if (search_->launch_waits() && !search_->decision()) {
        guarded("waiting for a rebuild", [&] { module_.wait_for(search_); });
    }
    if (!search_->decision()) return false;
    trial_ = decision().kernel.chosen();
    return true;
}

bool Rebuild::takes(const LaunchShape& launch) const {
    return trial_ && zeshim::takes(decision().kernel, *trial_, launch);
}

std::optional<Reason> Rebuild::load(const Trial& trial, ze_kernel_flags_t flags, Loaded& loaded) {
    const KernelCase& kernel = decision().kernel;
    const std::uint64_t bytes = trial.handle_memory_bytes;
    const std::uint64_t total = module_.device.added_memory_bytes += bytes;
    std::unique_ptr<Device, GiveBack> memory(&module_.device, {bytes});
    if (auto excess = why_too_much_memory(kernel, bytes == 0 ? 0 : total)) return excess;
    loaded.sibling = module_.load_sibling(decision().binary_of(trial));
    loaded.kernel = BuiltModule(module_.api, module_.device.info, loaded.sibling->get())
                        .create_kernel(kernel.name, flags);
    loaded.memory = std::move(memory);
    raw_handles::note(module_.api, ZEL_HANDLE_KERNEL, loaded.kernel.get());
    return std::nullopt;
}

std::optional<engine::Failure> Rebuild::create_kernel(ze_kernel_flags_t flags) {
    try {
        if (auto excess = load(*trial_, flags, chosen_)) return engine::Failure{std::move(*excess)};
    } catch (const DriverError& error) {
        if (chosen_.sibling || decision().cache != engine::CacheUse::hit) {
            return engine::Failure{{error.reason, error.what()}, error.code};
        }
        search_ = module_.search_again(search_);
        trial_ = nullptr;
        return std::nullopt;
    }
    if (is_measured(decision().kernel)) race_ = module_.race_of(search_);
    return std::nullopt;
}

ze_kernel_handle_t Rebuild::rival_kernel(std::uint32_t contender, ze_kernel_flags_t flags) {
    Loaded& rival = rivals_[contender];
    if (rival.kernel || rival.has_failed) return rival.kernel.get();
    const Trial& trial = *race_->entrants().at(contender).trial;
    log::Note note{.level = "warning",
                   .reason = "rival_unused",
                   .module_hash = module_.hash,
                   .name = decision().kernel.name};
    rival.has_failed = true;
    try {
        const std::optional<Reason> excess = load(trial, flags, rival);
        if (!excess) return rival.kernel.get();
        note.detail = excess->detail;
    } catch (const DriverError& error) {
        note.detail = error.what();
        note.error_code = error.code;
    } catch (const std::runtime_error& error) {
        note.detail = error.what();
    }
    race_->withdraw(contender);
    note.detail = trial.recipe.label() + " is out of the race: " + note.detail;
    if (runtime().log.is_news(Hash().add(note.detail).add(*note.name))) runtime().log.write(note);
    return nullptr;
}

Rebuild::Pick Rebuild::pick_in_race(const LaunchShape& launch,
                                    const std::optional<Race::Shape>& shape,
                                    ze_kernel_flags_t flags) {
    const std::vector<Entrant>& entrants = race_->entrants();
    Race::Contenders takers;
    for (std::size_t i = 0; i < entrants.size(); ++i)
        takers[i] =
            !entrants[i].trial || zeshim::takes(decision().kernel, *entrants[i].trial, launch);
    const std::optional<std::uint32_t> winner = race_->winner();
    const Race::Turn turn = winner ? Race::Turn{takers[*winner] ? *winner : race_->static_choice()}
                                   : race_->next(shape, takers);
    const Trial* trial = entrants[turn.contender].trial;
    Pick picked{trial, trial == trial_ ? kernel() : nullptr, winner.has_value(), false,
                turn.to_time};
    if (trial && !picked.kernel) picked.kernel = rival_kernel(turn.contender, flags);
    if (trial && !picked.kernel) {
        if (turn.to_time) forfeit(*turn.to_time);
        picked = {trial_, kernel(), picked.is_final};
    }
    picked.is_rival = picked.trial != (winner ? entrants[*winner].trial : trial_);
    return picked;
}

void Rebuild::forfeit(const log::RaceTime& turn) const noexcept {
    guarded("racing builds", [&] { race_->report(turn, std::nullopt); });
}

Rebuild::Pick Rebuild::pick(const LaunchShape& launch, const std::optional<Race::Shape>& shape,
                            ze_kernel_flags_t flags) noexcept {
    Pick picked{trial_, kernel(), !race_};
    if (race_) guarded("racing builds", [&] { picked = pick_in_race(launch, shape, flags); });
    return picked;
}

}  // namespace zeshim
