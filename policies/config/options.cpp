#include "policies/config/options.hpp"

#include <array>
#include <type_traits>

#include "policies/config/spelling.hpp"

namespace zeshim::config {
namespace {

constexpr std::array<std::string_view, 2> modes{"enforce", "observe"};
constexpr std::array<std::string_view, 3> fallback_modes{"auto", "always", "off"};
constexpr std::uint32_t mebi = 1U << 20;

// A key and the member of Settings that has the same name.
#define KEY(member) #member, [](Settings & settings) -> Field { return &settings.member; }

constexpr std::array all_options{
    Option{KEY(mode), Scope::kernel, Type::choice, 0, 0, modes},
    Option{KEY(max_group_size), Scope::kernel, Type::number, 0, 65536},
    Option{KEY(large_grf.enabled), Scope::kernel, Type::flag},
    Option{KEY(large_grf.spill_threshold), Scope::kernel, Type::number, 0, 1024 * mebi},
    Option{KEY(large_grf.narrow_simd), Scope::kernel, Type::flag},
    Option{KEY(registers.force), Scope::kernel, Type::register_size},
    Option{KEY(registers.forbid), Scope::kernel, Type::register_sizes},
    Option{KEY(private_to_slm.enabled), Scope::kernel, Type::flag},
    Option{KEY(private_to_slm.budget_bytes), Scope::kernel, Type::number, 0, 16 * mebi},
    Option{KEY(launch_fallback.mode), Scope::driver, Type::choice, 0, 0, fallback_modes},
    Option{KEY(timing.enabled), Scope::kernel, Type::flag},
    Option{KEY(build.add_options), Scope::module, Type::build_options},
    Option{KEY(build.remove_options), Scope::module, Type::build_options},
    Option{KEY(dump.enabled), Scope::module, Type::flag},
    Option{KEY(dump.dir), Scope::module, Type::path},
    Option{KEY(replace.spirv), Scope::module, Type::path},
    Option{KEY(cache.enabled), Scope::process, Type::flag},
    Option{KEY(cache.max_size_mb), Scope::process, Type::number, 1, mebi},
    Option{KEY(log.enabled), Scope::process, Type::flag},
    Option{KEY(log.max_size_mb), Scope::process, Type::number, 1, mebi},
    Option{KEY(log.flush_seconds), Scope::process, Type::number, 1, 86400},
};

#undef KEY

template <typename Member>
using Held = std::conditional_t<std::is_enum_v<Member>, std::uint32_t, Member>;

std::string spelled(bool flag) { return flag ? "true" : "false"; }
std::string spelled(std::uint32_t number) { return std::to_string(number); }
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
    if (type == Type::choice) return toml_string(choices[std::get<std::uint32_t>(value)]);
    return config::to_toml(value);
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
