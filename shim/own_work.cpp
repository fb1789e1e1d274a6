#include "shim/own_work.hpp"

#include <pthread.h>

#include <cerrno>

#include "base/race_detector.hpp"

namespace zeshim {
namespace {

constinit thread_local unsigned own_work_depth = 0;

}  // namespace

OwnWork::OwnWork() noexcept : errno_(errno) {
    race_detector::pause();
    if (own_work_depth++ == 0) pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
}

OwnWork::~OwnWork() {
    if (--own_work_depth == 0) pthread_setcancelstate(cancel_state_, nullptr);
    race_detector::resume();
    errno = errno_;
}

bool OwnWork::in_progress() noexcept { return own_work_depth != 0; }

}  // namespace zeshim
