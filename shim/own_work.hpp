#pragma once

namespace zeshim {

// Marks work of the shim's own. The application's errno survives it, the thread cannot be cancelled
// inside it, and a layer's callback that creates a module or kernel meanwhile is passed through.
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
