#pragma once

#include <array>

#include "base/lock.hpp"

namespace zeshim {

// Held while plugs are open, so that no other thread closes them and no forked child inherits them.
constinit inline Lock plug_lock;

// Put one around every call that opens a file. The file could otherwise take the number of a
// standard stream that the application has closed, and get what another thread still writes there.
// A plug is a descriptor that holds that number meanwhile, and refuses reads and writes as a closed
// descriptor does.
class StreamPlugs {
public:
    StreamPlugs() noexcept;
    StreamPlugs(const StreamPlugs&) = delete;
    StreamPlugs& operator=(const StreamPlugs&) = delete;
    ~StreamPlugs();

private:
    std::unique_lock<Lock> guard_;
    std::array<int, 3> plugs_{-1, -1, -1};
};

}  // namespace zeshim
