#include "shim/driver/own_work.hpp"

#include <pthread.h>

#include <cerrno>

namespace zeshim {
namespace {

constinit thread_local unsigned own_work_depth = 0;

}  // namespace

OwnWork::OwnWork() noexcept : errno_(errno) {
    if (own_work_depth++ == 0) pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
}

OwnWork::~OwnWork() {
    if (--own_work_depth == 0) pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
}

bool OwnWork::in_progress() noexcept { return own_work_depth != 0; }

}  // namespace zeshim
