#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace zeshim::cli {

// Records how far a process got in Level Zero. A trace holds no pointer, so it can lie in memory
// shared with the parent, where it survives a crash.
struct Trace {
    class Text {
    public:
        void set(std::string_view chars) { size_ = chars.copy(chars_.data(), chars_.size()); }
        std::string get() const { return {chars_.data(), size_}; }

    private:
        std::array<char, 4096> chars_{};
        std::size_t size_ = 0;
    };

    Text loader;  // the loader's file; empty if it did not load
    Text driver;  // the file of Intel's driver; empty if there is none
    std::uint32_t gpus = 0;
    bool lacks_device = false;  // the driver was asked to simulate a device, and gave another one
    std::size_t step = 0;       // the step reached, as the probe's work numbers its steps
    Text call;                  // the last call that was begun
    Text error;
};

}  // namespace zeshim::cli
