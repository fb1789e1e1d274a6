#include "tests/support/log.hpp"

#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

#include "tests/support/files.hpp"

namespace zeshim::test {

struct Json::Value {
    nlohmann::json json;

    [[nodiscard]] const nlohmann::json& member(std::string_view key) const {
        if (key.empty()) return json;
        const auto found = json.find(std::string(key));
        if (found == json.end()) fail("no key", key);
        return *found;
    }

    template <typename T>
    T get(std::string_view key, bool (nlohmann::json::*is_type)() const noexcept) const {
        const nlohmann::json& value = member(key);
        if (!(value.*is_type)()) fail("null or of another type:", key);
        return value.get<T>();
    }

    [[noreturn]] void fail(const std::string& problem, std::string_view key) const {
        throw std::runtime_error(problem + " '" + std::string(key) + "' in " + json.dump());
    }
};

Json Json::parse(std::string_view text) {
    return Json(std::make_shared<Value>(Value{nlohmann::json::parse(text)}));
}

Json Json::operator[](std::string_view key) const {
    return Json(std::make_shared<Value>(Value{value_->member(key)}));
}

bool Json::has(std::string_view key) const {
    return value_->json.contains(std::string(key)) && !value_->member(key).is_null();
}

std::vector<Json> Json::items() const {
    if (!value_->json.is_array()) throw std::runtime_error("not an array: " + dump());
    std::vector<Json> result;
    for (const auto& item : value_->json) {
        result.push_back(Json(std::make_shared<Value>(Value{item})));
    }
    return result;
}

std::string Json::text(std::string_view key) const {
    return value_->get<std::string>(key, &nlohmann::json::is_string);
}

std::uint64_t Json::number(std::string_view key) const {
    return value_->get<std::uint64_t>(key, &nlohmann::json::is_number_unsigned);
}

double Json::real(std::string_view key) const {
    return value_->get<double>(key, &nlohmann::json::is_number);
}

bool Json::flag(std::string_view key) const {
    return value_->get<bool>(key, &nlohmann::json::is_boolean);
}

std::string Json::dump() const { return value_->json.dump(); }

Records Records::where(std::string_view key, std::string_view text) const {
    Records result;
    for (const Json& record : *this) {
        if (record.has(key) && record.text(key) == text) result.push_back(record);
    }
    return result;
}

Json Records::only() const {
    if (size() == 1) return front();
    std::ostringstream message;
    message << "expected one record, found " << size() << "\n" << *this;
    throw std::runtime_error(message.str());
}

std::uint64_t Records::sum(std::string_view key) const {
    std::uint64_t total = 0;
    for (const Json& record : *this) total += record.number(key);
    return total;
}

Json Records::kernel(std::string_view name) const {
    Records all = of_type("kernel").where("name", name);
    std::erase_if(all, [](const Json& record) { return record.has("for_group_items"); });
    return all.only();
}

std::string Records::verdict(std::string_view name) const {
    const Json record = kernel(name);
    return record.text("decision") + "/" + record.text("reason");
}

Records Records::launches(std::string_view name) const {
    return of_type("launches").where("name", name);
}

Records parse_records(std::string_view text) {
    Records records;
    for (const std::string& line : lines(text.substr(0, text.rfind('\n') + 1))) {
        records.push_back(Json::parse(line));
    }
    return records;
}

Records read_logs(const std::string& dir) {
    Records records;
    for (const std::string& file : list_files(dir)) {
        if (!file.ends_with(".jsonl")) continue;
        const Records more = parse_records(read_file(file));
        records.insert(records.end(), more.begin(), more.end());
    }
    return records;
}

std::ostream& operator<<(std::ostream& stream, const Json& json) { return stream << json.dump(); }

std::ostream& operator<<(std::ostream& stream, const Records& records) {
    for (const Json& record : records) stream << record << "\n";
    return stream;
}

}  // namespace zeshim::test
