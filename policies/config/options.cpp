#include "policies/config/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <type_traits>

#include "policies/config/spelling.hpp"

namespace zeshim::config {
namespace {

constexpr std::array<std::string_view, 2> modes{"enforce", "observe"};
constexpr std::array<std::string_view, 3> fallback_modes{"auto", "always", "off"};
constexpr std::array<std::string_view, 3> selections{"static", "measure", "remeasure"};
constexpr std::array<std::string_view, 2> waits{"launch", "never"};
constexpr std::array<std::string_view, 2> queried_builds{"original", "rebuilt"};
constexpr std::array<std::string_view, 3> narrowings{"false", "true", "safe"};
constexpr std::uint32_t mebi = 1U << 20;

// A key and the member of Settings that has the same name.
#define KEY(member) \
    .key = #member, .field = [](Settings& settings) -> Field { return &settings.member; }

constexpr std::array all_options{
    Option{KEY(mode), .scope = Scope::kernel, .type = Type::choice, .choices = modes,
           .description = "Whether to act on each decision, or only to log it"},
    Option{KEY(max_group_size), .scope = Scope::kernel, .type = Type::number, .min = 0,
           .max = 65536,
           .description = "Your promise of the most work-items in a group; 0 promises nothing"},
    Option{KEY(rebuild.select), .scope = Scope::kernel, .type = Type::choice, .choices = selections,
           .description =
               "Whether spills choose the build, or a race; remeasure ignores a cached verdict"},
    Option{KEY(rebuild.wait), .scope = Scope::kernel, .type = Type::choice, .choices = waits,
           .description = "Whether a launch waits for its rebuild, or runs the original meanwhile"},
    Option{KEY(rebuild.queries), .scope = Scope::kernel, .type = Type::choice,
           .choices = queried_builds,
           .description = "The build whose figures and limits a kernel reports to the application"},
    Option{KEY(rebuild.timeout_seconds), .scope = Scope::kernel, .type = Type::number, .min = 1,
           .max = 86400,
           .description = "The longest search for one kernel, waiting for another rank included"},
    Option{KEY(rebuild.min_occupancy), .scope = Scope::kernel, .type = Type::fraction,
           .description = "No rebuild may lower occupancy to less than this share"},
    Option{KEY(rebuild.max_memory_percent), .scope = Scope::kernel, .type = Type::number, .min = 0,
           .max = 100,
           .description = "The share of a device's memory that a process's rebuilds may add"},
    Option{KEY(rebuild.max_workers), .scope = Scope::process, .type = Type::number, .min = 0,
           .max = 64,
           .description = "Builds at once that no launch waits for; 0 follows the free cores"},
    Option{KEY(large_grf.enabled), .scope = Scope::kernel, .type = Type::flag,
           .description = "Rebuild a kernel that spills, first with more registers"},
    Option{KEY(large_grf.spill_threshold), .scope = Scope::kernel, .type = Type::number, .min = 0,
           .max = 1024 * mebi,
           .description = "Rebuild only above this spill, in bytes for one hardware thread"},
    Option{KEY(large_grf.other_spill_cost), .scope = Scope::kernel, .type = Type::flag,
           .description = "Also try the compiler's other way to choose what it spills"},
    Option{KEY(large_grf.schedule_for_pressure), .scope = Scope::kernel, .type = Type::flag,
           .description = "Also try instructions in the order that needs the fewest registers"},
    Option{KEY(large_grf.narrow_simd), .scope = Scope::kernel, .type = Type::choice,
           .choices = narrowings,
           .description = "Also try a narrower SIMD width; safe is where loops still spill and "
                          "nothing suggests lockstep"},
    Option{KEY(registers.force), .scope = Scope::kernel, .type = Type::register_size,
           .description = "Build with this many registers, spill or not; 0 forces nothing"},
    Option{KEY(registers.forbid), .scope = Scope::kernel, .type = Type::register_sizes,
           .description = "Never rebuild with these numbers of registers"},
    Option{KEY(private_to_slm.enabled), .scope = Scope::kernel, .type = Type::flag,
           .description = "Also try a spilling kernel with its private arrays in local memory"},
    Option{KEY(private_to_slm.budget_bytes), .scope = Scope::kernel, .type = Type::number, .min = 0,
           .max = 16 * mebi,
           .description =
               "The local memory that this may add to one group; 0 is all that the device has"},
    Option{KEY(launch_fallback.mode), .scope = Scope::driver, .type = Type::choice,
           .choices = fallback_modes,
           .description = "When to emulate the newer launch calls; auto is where they are missing"},
    Option{KEY(timing.enabled), .scope = Scope::kernel, .type = Type::flag,
           .description = "Log each kernel's device time"},
    Option{KEY(trace.launches), .scope = Scope::kernel, .type = Type::flag,
           .description = "Time each launch, and record it for the timeline"},
    Option{KEY(trace.max_size_mb), .scope = Scope::process, .type = Type::number, .min = 0,
           .max = mebi,
           .description = "The most of one process's log that the timeline takes, in MiB"},
    Option{KEY(pressure.enabled), .scope = Scope::kernel, .type = Type::flag,
           .description = "Log the peak of live registers, for healthy kernels too"},
    Option{KEY(build.add_options), .scope = Scope::module, .type = Type::build_options,
           .description = "Options to add to the application's own"},
    Option{KEY(build.remove_options), .scope = Scope::module, .type = Type::build_options,
           .description = "Options to take out of the application's own"},
    Option{KEY(dump.enabled), .scope = Scope::module, .type = Type::flag,
           .description = "Save each module with all that is needed to repeat its build"},
    Option{KEY(dump.dir), .scope = Scope::module, .type = Type::path,
           .description = "The folder for dumps; empty is ZESHIM_DUMP_DIR"},
    Option{KEY(replace.spirv), .scope = Scope::module, .type = Type::path,
           .description = "A SPIR-V file to build instead; only in a rule with match.module"},
    Option{KEY(cache.enabled), .scope = Scope::process, .type = Type::flag,
           .description = "Keep the results of searches on disk"},
    Option{KEY(cache.max_size_mb), .scope = Scope::process, .type = Type::number, .min = 1,
           .max = mebi, .description = "The most that the cache holds, in MiB"},
    Option{KEY(log.enabled), .scope = Scope::process, .type = Type::flag,
           .description = "Write a log"},
    Option{KEY(log.max_size_mb), .scope = Scope::process, .type = Type::number, .min = 1,
           .max = mebi, .description = "The most that one process logs, in MiB"},
    Option{KEY(log.flush_seconds), .scope = Scope::process, .type = Type::number, .min = 1,
           .max = 86400, .description = "The longest wait before launch counts are written"},
};

#undef KEY

static_assert(std::ranges::none_of(all_options, &std::string_view::empty, &Option::description),
              "each option needs a description");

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

Value Option::get(Settings settings) const {
    return std::visit(
        []<typename Member>(Member* member) -> Value { return static_cast<Held<Member>>(*member); },
        field(settings));
}

void Option::set(Settings& settings, const Value& value) const {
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

std::span<const Option> options() { return all_options; }

const Option* find_option(std::string_view key) {
    for (const Option& option : all_options) {
        if (option.key == key) return &option;
    }
    return nullptr;
}

}  // namespace zeshim::config
