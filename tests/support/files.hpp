#pragma once

#include <string>
#include <string_view>
#include <vector>

// These helpers throw on failure, which fails the test.
namespace zeshim::test {

// A new private folder, which the destructor removes with all that it holds, unless
// ZESHIM_TEST_KEEP=1.
class TempDir {
public:
    TempDir();
    ~TempDir();
    TempDir(const TempDir&) = delete;
    TempDir& operator=(const TempDir&) = delete;

    [[nodiscard]] const std::string& path() const { return path_; }
    std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }
    // Returns the file's path.
    std::string write(std::string_view name, std::string_view content) const;

private:
    std::string path_;
};

std::string read_file(const std::string& path);
// Also creates any missing parent folders.
void write_file(const std::string& path, std::string_view content);
void make_dirs(const std::string& path);
bool exists(const std::string& path);
// Returns the full paths of the regular files at any depth, sorted. A missing folder has none.
std::vector<std::string> list_files(const std::string& dir);

std::vector<std::string> lines(std::string_view text);
inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

std::string source_path(std::string_view relative);
std::string build_path(std::string_view relative);
inline std::string shim_library() { return build_path("lib/libzeshim.so"); }
inline std::string zeshim_command() { return build_path("bin/zeshim"); }

}  // namespace zeshim::test
