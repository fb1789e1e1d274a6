#include "tests/cli/logs.hpp"

#include <algorithm>
#include <stdexcept>

namespace zeshim::test {

log::Kernel healthy(const std::string& name) {
    const Figures figures{128, 16, 0, 0, 0, 8, 1024};
    return {.kernel_id = "id-" + name,
            .name = name,
            .module_hash = "aaaa",
            .device = "dg2",
            .device_name = "Arc A770",
            .device_id = 0x56a0,
            .driver_version = "1.3.1",
            .decision = "healthy",
            .reason = "no_spill",
            .build = "original",
            .before = figures,
            .after = figures};
}

log::Kernel kept(const std::string& name, std::uint32_t spill) {
    log::Kernel kernel = healthy(name);
    kernel.decision = "kept";
    kernel.reason = "no_gain";
    kernel.detail = "grf256 spills no less";
    kernel.before.spill_bytes = kernel.after.spill_bytes = spill;
    return kernel;
}

log::Kernel rebuilt(const std::string& name, std::uint32_t before, std::uint32_t after) {
    log::Kernel kernel = kept(name, before);
    kernel.decision = "rebuilt";
    kernel.reason = "spills_less";
    kernel.applied = true;
    kernel.build = "grf256";
    kernel.after = {256, 16, after, 0, 0, 4, 512};
    return kernel;
}

Log::Log(const Origin& origin)
    : stamp_{origin.time_ms, origin.run, origin.pid + origin.rank.value_or(0), origin.rank} {
    add(log::Process{"1.0.0", origin.app, "node", origin.parent_pid, "enforce"});
    add(log::Device{
        "dg2", "Arc A770", 0x56a0, "1.3.1", {128, 256}, {8, 16, 32}, 8, 8, 1024, 65536});
}

Log& Log::run(const log::Kernel& kernel, std::uint64_t launches, std::uint32_t items) {
    return add(kernel).launch(kernel, launches, items);
}

Log& Log::launch(const log::Kernel& kernel, std::uint64_t launches, std::uint32_t items) {
    const bool fits = items <= kernel.after.max_group_items;
    return add(log::Launches{.kernel_id = kernel.kernel_id,
                             .name = kernel.name,
                             .launches = launches,
                             .rebuilt_launches = kernel.applied && fits ? launches : 0,
                             .fallback_launches = kernel.applied && !fits ? launches : 0,
                             .groups = {{items, 1, 1, launches}},
                             .max_group_items = items});
}

std::string Log::file_name() const {
    return stamp_.run + ".node." + std::to_string(stamp_.pid) + ".jsonl";
}

Command Sandbox::command(const Arguments& arguments, const Environment& more) const {
    const Environment env{{"HOME", dir.path()},
                          {"TMPDIR", dir.path()},
                          {"ZESHIM_LOG_DIR", dir / "logs"},
                          {"ZESHIM_SITE_CONFIG", "/dev/null"}};
    return {joined({zeshim_command()}, arguments), merged(env, more), dir.path()};
}

Outcome Sandbox::zeshim(const Arguments& arguments, const Environment& more) const {
    return test::run(command(arguments, more));
}

std::string Sandbox::output(const Arguments& arguments, const Environment& more) const {
    return run_ok(command(arguments, more)).out;
}

Json Sandbox::json(const Arguments& arguments) const {
    return Json::parse(output(joined(arguments, {"--format", "json"})));
}

std::string Sandbox::save(const Log& log, const std::string& folder) const {
    return dir.write(folder + "/" + log.file_name(), log.text());
}

std::string kernel_names(const Json& document) {
    std::string names;
    for (const Json& kernel : document["kernels"].items()) {
        names += (names.empty() ? "" : " ") + kernel.text("demangled_name");
    }
    return names;
}

Json kernel_in(const Json& document, const std::string& name) {
    for (const Json& kernel : document["kernels"].items()) {
        if (kernel.text("demangled_name") == name) return kernel;
    }
    throw std::runtime_error("no kernel " + name + " in " + document.dump());
}

std::string line_with(const std::string& output, std::string_view part) {
    for (std::string& line : lines(output)) {
        if (!contains(line, part)) continue;
        const auto both_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
        line.erase(std::unique(line.begin(), line.end(), both_spaces), line.end());
        return line;
    }
    return {};
}

}  // namespace zeshim::test
