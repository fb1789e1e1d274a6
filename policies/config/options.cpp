#include "policies/config/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <type_traits>

#include "base/made_once.hpp"
#include "policies/config/spelling.hpp"
#include "policies/cure.hpp"

namespace zeshim::config {
namespace {

constexpr std::array<std::string_view, 2> modes{"enforce", "observe"};
constexpr std::array<std::string_view, 3> fallback_modes{"auto", "always", "off"};
constexpr std::array<std::string_view, 3> selections{"static", "measure", "remeasure"};
constexpr std::array<std::string_view, 2> waits{"launch", "never"};
constexpr std::array<std::string_view, 2> queried_builds{"original", "rebuilt"};
constexpr std::uint32_t mebi = 1U << 20;

// A key and the member of Settings that has the same name.
#define KEY(member) \
    .key = #member, .field = [](Settings& settings) -> Field { return &settings.member; }

// An option is a flag, and acts on a kernel, unless it says otherwise.
constexpr std::array general_options{
    Option{KEY(mode), .type = Type::choice, .choices = modes,
           .description = "Whether to act on each decision, or only to log it"},
    Option{KEY(max_group_size), .type = Type::number, .max = 65536,
           .description = "Your promise of the most work-items in a group; 0 promises nothing"},
    Option{KEY(rebuild.use), .type = Type::recipe,
           .description =
               "Build with this recipe, or with one for each launch size, and search for no other"},
    Option{KEY(rebuild.select), .type = Type::choice, .choices = selections,
           .description = "Whether spills choose the build, or a race; remeasure ignores the races "
                          "of other runs"},
    Option{
        KEY(rebuild.min_gain), .type = Type::fraction,
        .description = "The least share of a launch's time that a build must save to win a race"},
    Option{KEY(rebuild.wait), .type = Type::choice, .choices = waits,
           .description = "Whether a launch waits for its rebuild, or runs the original meanwhile"},
    Option{KEY(rebuild.queries), .type = Type::choice, .choices = queried_builds,
           .description = "The build whose figures and limits a kernel reports to the application"},
    Option{
        KEY(rebuild.private_memory),
        .description = "Also search for kernels whose loops access private memory, spill or not"},
    Option{KEY(rebuild.compile),
           .description = "Make the builds that no cache holds; false uses only what one does"},
    Option{
        KEY(rebuild.finish_unlaunched),
        .description = "Finish the search for a kernel that is never launched, at exit if need be"},
    Option{KEY(rebuild.timeout_seconds), .type = Type::number, .min = 1, .max = 86400,
           .description = "The longest search for one kernel, waiting for another rank included"},
    Option{KEY(rebuild.min_occupancy), .type = Type::fraction,
           .description = "No rebuild may lower occupancy to less than this share"},
    Option{KEY(rebuild.max_memory_percent), .type = Type::number, .max = 100,
           .description = "The share of a device's memory that a process's rebuilds may add"},
    Option{KEY(rebuild.max_workers), .scope = Scope::process, .type = Type::number, .max = 64,
           .description = "Builds at once that no launch waits for; 0 follows the free cores"},
    Option{KEY(large_grf.enabled),
           .description = "Rebuild a kernel that spills, first with more registers"},
    Option{KEY(large_grf.spill_threshold), .type = Type::number, .max = 1024 * mebi,
           .description = "Rebuild only above this spill, in bytes for one hardware thread"},
    Option{KEY(registers.force), .type = Type::register_size,
           .description = "Build with this many registers, spill or not; 0 forces nothing"},
    Option{KEY(registers.forbid), .type = Type::register_sizes,
           .description = "Never rebuild with these numbers of registers"},
    Option{KEY(launch_fallback.mode), .scope = Scope::driver, .type = Type::choice,
           .choices = fallback_modes,
           .description = "When to emulate the newer launch calls; auto is where they are missing"},
    Option{KEY(timing.enabled), .description = "Log each kernel's device time"},
    Option{KEY(trace.launches), .description = "Time each launch, and record it for the timeline"},
    Option{KEY(trace.max_size_mb), .scope = Scope::process, .type = Type::number, .max = mebi,
           .description = "The most of one process's log that the timeline takes, in MiB"},
    Option{KEY(machine_code.enabled),
           .description = "Read spill traffic from the machine code; without it, bytes decide"},
    Option{KEY(pressure.enabled),
           .description = "Log the peak of live registers, for healthy kernels too"},
    Option{KEY(build.add_options), .scope = Scope::module, .type = Type::build_options,
           .description = "Options to add to the application's own"},
    Option{KEY(build.remove_options), .scope = Scope::module, .type = Type::build_options,
           .description = "Options to take out of the application's own"},
    Option{KEY(dump.enabled), .scope = Scope::module,
           .description = "Save each module with all that is needed to repeat its build"},
    Option{KEY(dump.dir), .scope = Scope::module, .type = Type::path,
           .description = "The folder for dumps; empty is ZESHIM_DUMP_DIR"},
    Option{KEY(replace.spirv), .scope = Scope::module, .type = Type::path,
           .description = "A SPIR-V file to build instead; only in a rule with match.module"},
    Option{KEY(cache.enabled), .scope = Scope::process,
           .description = "Keep the results of searches on disk"},
    Option{KEY(cache.max_size_mb), .scope = Scope::process, .type = Type::number, .min = 1,
           .max = mebi, .description = "The most that the cache holds, in MiB"},
    Option{KEY(cache.shared), .scope = Scope::process, .type = Type::paths,
           .description = "Read-only caches from zeshim prepare, tried before your own"},
    Option{KEY(log.enabled), .scope = Scope::process, .description = "Write a log"},
    Option{KEY(log.max_size_mb), .scope = Scope::process, .type = Type::number, .min = 1,
           .max = mebi, .description = "The most that one process logs, in MiB"},
    Option{KEY(log.flush_seconds), .scope = Scope::process, .type = Type::number, .min = 1,
           .max = 86400, .description = "The longest wait before launch counts are written"},
};

#undef KEY

static_assert(std::ranges::none_of(general_options, &std::string_view::empty, &Option::description),
              "each option needs a description");

std::string_view table_of(const Option& option) {
    return option.key.substr(0, option.key.find('.'));
}

// A cure's key follows the others of its table. A new table comes before the driver's options.
std::vector<Option> with_cure_keys() {
    std::vector<Option> all(general_options.begin(), general_options.end());
    for (const Cure* cure : all_cures()) {
        for (const Option& key : cure->keys) {
            const auto last = std::ranges::find(all.rbegin(), all.rend(), table_of(key), table_of);
            all.insert(last != all.rend() ? last.base()
                                          : std::ranges::find(all, Scope::driver, &Option::scope),
                       key);
        }
    }
    return all;
}

template <typename Member>
using Held = std::conditional_t<std::is_enum_v<Member>, std::uint32_t, Member>;

std::string spelled(bool flag) { return flag ? "true" : "false"; }
std::string spelled(std::uint32_t number) { return std::to_string(number); }
std::string spelled(double fraction) { return fmt::format("{}", fraction); }
std::string spelled(const std::string& chars) { return toml_string(chars); }

template <typename Item>
std::string spelled(const std::vector<Item>& items) {
    std::string list;
    for (const Item& item : items) list += (list.empty() ? "" : ", ") + spelled(item);
    return '[' + list + ']';
}

}  // namespace

std::uint32_t Option::number_in(const Settings& settings) const {
    const auto given = settings.cure_values.find(key);
    return given == settings.cure_values.end() ? default_value : given->second;
}

Value Option::get(Settings settings) const {
    if (!field) return type == Type::flag ? Value(number_in(settings) != 0) : number_in(settings);
    return std::visit(
        []<typename Member>(Member* member) -> Value { return static_cast<Held<Member>>(*member); },
        field(settings));
}

Value Option::value_for_true() const {
    if (type == Type::flag) return true;
    return static_cast<std::uint32_t>(std::ranges::find(choices, "true") - choices.begin());
}

void Option::set(Settings& settings, const Value& value) const {
    if (!field) {
        settings.cure_values[key] = type == Type::flag ? std::uint32_t{std::get<bool>(value)}
                                                       : std::get<std::uint32_t>(value);
        return;
    }
    std::visit(
        [&]<typename Member>(Member* member) {
            *member = static_cast<Member>(std::get<Held<Member>>(value));
        },
        field(settings));
}

std::string Option::to_toml(const Value& value) const {
    if (type != Type::choice) return config::to_toml(value);
    return choice_as_toml(choices[std::get<std::uint32_t>(value)]);
}

std::string choice_as_toml(std::string_view choice) {
    return choice == "true" || choice == "false" ? std::string(choice) : toml_string(choice);
}

std::string to_toml(const Value& value) {
    return std::visit([](const auto& held) { return spelled(held); }, value);
}

// The list is never destroyed, since hooks run after the library's destructors.
std::span<const Option> options() {
    static constinit std::atomic<std::vector<Option>*> all = nullptr;
    return made_once(all, [] { return std::make_unique<std::vector<Option>>(with_cure_keys()); });
}

const Option* find_option(std::string_view key) {
    for (const Option& option : options()) {
        if (option.key == key) return &option;
    }
    return nullptr;
}

}  // namespace zeshim::config
