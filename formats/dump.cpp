#include "formats/dump.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/file.hpp"
#include "base/hash.hpp"

namespace zeshim {
namespace {

using Json = nlohmann::json;

// Readers refuse a greater version. New fields do not raise it.
constexpr std::uint32_t dump_version = 1;
constexpr const char* manifest_name = "manifest.json";
constexpr int folder_flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW;

std::string input_name(const ModuleSource& source, std::size_t index) {
    return fmt::format("input-{}.{}", index, source.native ? "bin" : "spv");
}

std::string manifest_of(const Dump& dump) {
    Json inputs = Json::array();
    for (const ModuleInput& input : dump.source.inputs) {
        Json constants = Json::array();
        for (const SpecConstant& constant : input.constants) {
            constants.push_back({{"id", constant.id}, {"value", constant.value}});
        }
        inputs.push_back({{"file", input_name(dump.source, inputs.size())},
                          {"hash", Hash().add(input.code).hex()},
                          {"flags", input.flags},
                          {"constants", std::move(constants)}});
    }
    const Json manifest{{"zeshim_dump", dump_version},   {"module_hash", dump.module_hash},
                        {"device", dump.device},         {"device_name", dump.device_name},
                        {"device_id", dump.device_id},   {"driver_version", dump.driver_version},
                        {"native", dump.source.native},  {"program", dump.source.program},
                        {"flags", dump.source.flags},    {"inputs", std::move(inputs)},
                        {"ip_version", dump.ip_version}, {"app", dump.app}};
    return manifest.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

bool holds(const File& parent, const std::string& name, const std::string& manifest) {
    try {
        const File folder(parent, name, folder_flags);
        if (!is_trusted(folder.status())) return false;
        const File file(folder, manifest_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
        return as_text(file.read_all(manifest.size())) == manifest;
    } catch (const std::runtime_error&) {
        return false;
    }
}

// A folder under a temporary name. It is removed unless it gets its real one.
class Draft {
public:
    explicit Draft(const File& parent) : parent_(parent.descriptor()), name_(temporary_name()) {
        if (::mkdirat(parent_, name_.c_str(), 0700) != 0) throw_errno("write to", parent.path());
    }

    ~Draft() {
        if (published_) return;
        for (const std::string& file : files_) ::unlinkat(folder_.descriptor(), file.c_str(), 0);
        ::unlinkat(parent_, name_.c_str(), AT_REMOVEDIR);
    }

    void fill(const File& parent, const ModuleSource& source, const std::string& manifest) {
        folder_ = File(parent, name_, folder_flags);
        for (std::size_t i = 0; i < source.inputs.size(); ++i) {
            add(input_name(source, i), source.inputs[i].code);
        }
        add(manifest_name, as_bytes(manifest));
    }

    // Fails if a file, a symlink or a folder with anything in it has that name.
    bool publish(const std::string& name) {
        published_ = ::renameat(parent_, name_.c_str(), parent_, name.c_str()) == 0;
        return published_;
    }

private:
    void add(const std::string& name, ByteView bytes) {
        files_.push_back(name);
        File(folder_, name, O_WRONLY | O_CREAT | O_EXCL).write_all(bytes);
    }

    int parent_;
    std::string name_;
    File folder_;
    std::vector<std::string> files_;
    bool published_ = false;
};

template <typename Number>
Number whole_number(const Json& object, const char* key) {
    const Json& value = object.at(key);
    if (!value.is_number_unsigned() ||
        value.get<std::uint64_t>() > std::numeric_limits<Number>::max()) {
        throw FormatError(fmt::format("{} is not a whole number in range", key));
    }
    return value.get<Number>();
}

ModuleInput read_input(const Json& entry, const std::string& folder, std::size_t max_bytes) {
    const auto file = entry.at("file").get<std::string>();
    if (file.find('/') != std::string::npos) throw FormatError("an input lies outside the dump");
    ModuleInput input;
    input.flags = entry.at("flags").get<std::string>();
    for (const Json& constant : entry.at("constants")) {
        input.constants.push_back({whole_number<std::uint32_t>(constant, "id"),
                                   whole_number<std::uint64_t>(constant, "value")});
    }
    input.code = read_file(folder + '/' + file, max_bytes);
    return input;
}

Dump read_manifest(const Json& manifest, const std::string& folder) {
    if (!manifest.contains("zeshim_dump")) throw FormatError("not a zeshim dump");
    if (const auto v = whole_number<std::uint32_t>(manifest, "zeshim_dump"); v > dump_version) {
        throw FormatError(fmt::format("a dump of version {} needs a newer zeshim", v));
    }
    Dump dump;
    manifest.at("module_hash").get_to(dump.module_hash);
    manifest.at("device").get_to(dump.device);
    manifest.at("device_name").get_to(dump.device_name);
    dump.device_id = whole_number<std::uint32_t>(manifest, "device_id");
    if (manifest.contains("ip_version"))
        dump.ip_version = whole_number<std::uint32_t>(manifest, "ip_version");
    dump.app = manifest.value("app", "");
    manifest.at("driver_version").get_to(dump.driver_version);
    manifest.at("native").get_to(dump.source.native);
    manifest.at("program").get_to(dump.source.program);
    manifest.at("flags").get_to(dump.source.flags);
    std::size_t room = max_module_bytes;
    for (const Json& entry : manifest.at("inputs")) {
        dump.source.inputs.push_back(read_input(entry, folder, room));
        room -= dump.source.inputs.back().code.size();
    }
    if (dump.source.inputs.empty()) throw FormatError("the dump has no input");
    return dump;
}

}  // namespace

std::string write_dump(const std::string& parent_dir, const std::string& name, const Dump& dump) {
    make_private_dirs(parent_dir);
    const File parent(parent_dir, O_RDONLY | O_DIRECTORY);
    const std::string manifest = manifest_of(dump);
    const std::string plain = safe_file_name(name);
    // The user is part of it, since several may share the parent.
    const Hash identity = Hash().add(manifest).add(std::uint64_t{::geteuid()});
    const std::vector<std::string> names{plain, plain + '-' + identity.short_hex()};
    for (const std::string& each : names) {
        if (holds(parent, each, manifest)) return parent_dir + '/' + each;
    }
    Draft draft(parent);
    draft.fill(parent, dump.source, manifest);
    for (const std::string& each : names) {
        if (draft.publish(each) || holds(parent, each, manifest)) return parent_dir + '/' + each;
    }
    errno = EEXIST;
    throw_errno("create", parent_dir + '/' + names.back());
}

Dump read_dump(const std::string& path) {
    File file(path, O_RDONLY);
    if (S_ISDIR(file.status().st_mode)) file = File(file, manifest_name, O_RDONLY);
    const Bytes content = file.read_all(max_manifest_bytes);
    try {
        const std::string_view chars = as_text(content);
        return read_manifest(Json::parse(chars.begin(), chars.end()), parent_path(file.path()));
    } catch (const Json::exception& error) {
        const std::string_view cause = error.what();  // "[json.exception.kind.id] cause"
        throw FormatError(fmt::format("{}: {}", file.path(), cause.substr(cause.find(' ') + 1)));
    } catch (const FormatError& error) {
        throw FormatError(fmt::format("{}: {}", file.path(), error.what()));
    }
}

}  // namespace zeshim
