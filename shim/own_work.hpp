#pragma once

namespace zeshim {

// Marks a scope as the shim's own work. The application's errno survives the scope, the thread
// cannot be cancelled in it, and a layer's callback that creates a module or kernel meanwhile is
// passed through.
class OwnWork {
public:
    OwnWork() noexcept;
    OwnWork(const OwnWork&) = delete;
    OwnWork& operator=(const OwnWork&) = delete;
    ~OwnWork();

    static bool in_progress() noexcept;

private:
    int errno_;
    int cancel_state_ = 0;
};

}  // namespace zeshim
