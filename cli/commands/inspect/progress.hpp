#pragma once

#include <cstddef>
#include <string>

#include "base/file.hpp"

namespace zeshim::cli {

// Says on stderr how far the builds for one device have come. It keeps a descriptor of its own, so
// it also works in a probe, whose output is captured.
class Progress {
public:
    Progress(std::string device, std::size_t modules, bool is_silent);

    void start_module(std::size_t index, const std::string& label);
    void finish_kernels(std::size_t finished, std::size_t all);

private:
    bool is_due() const;
    void print(const std::string& more);

    File stream_;
    std::string device_;
    std::size_t modules_;
    std::string module_;  // the current module's number and label
    double printed_ms_;
};

}  // namespace zeshim::cli
