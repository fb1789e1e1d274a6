#include "tests/support/files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

namespace zeshim::test {

namespace fs = std::filesystem;

TempDir::TempDir() : path_(fs::canonical(fs::temp_directory_path()) / "zeshim-test-XXXXXX") {
    if (!mkdtemp(path_.data())) throw std::system_error(errno, std::generic_category(), path_);
}

TempDir::~TempDir() {
    if (std::getenv("ZESHIM_TEST_KEEP")) {
        std::fprintf(stderr, "kept %s\n", path_.c_str());
        return;
    }
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

std::string TempDir::write(std::string_view name, std::string_view content) const {
    std::string file = *this / name;
    write_file(file, content);
    return file;
}

std::string read_file(const std::string& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) throw std::system_error(errno, std::generic_category(), path);
    std::ostringstream content;
    content << file.rdbuf();
    return content.str();
}

void write_file(const std::string& path, std::string_view content) {
    make_dirs(fs::absolute(path).parent_path());
    std::ofstream file(path, std::ios::binary);
    file << content << std::flush;
    if (!file) throw std::system_error(errno, std::generic_category(), path);
}

void make_dirs(const std::string& path) { fs::create_directories(path); }

bool exists(const std::string& path) { return fs::exists(path); }

std::vector<std::string> list_files(const std::string& dir) {
    std::vector<std::string> files;
    if (!fs::exists(dir)) return files;
    for (const auto& entry : fs::recursive_directory_iterator(dir)) {
        if (entry.is_regular_file()) files.push_back(entry.path());
    }
    std::sort(files.begin(), files.end());
    return files;
}

std::vector<std::string> lines(std::string_view text) {
    std::vector<std::string> result;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find('\n'), text.size());
        result.emplace_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return result;
}

std::string source_path(std::string_view relative) { return fs::path(SOURCE_DIR) / relative; }

std::string build_path(std::string_view relative) { return fs::path(BUILD_DIR) / relative; }

}  // namespace zeshim::test
