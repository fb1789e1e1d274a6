#pragma once

#include <pthread.h>

#include <csignal>
#include <initializer_list>

namespace zeshim {

// Changes this thread's signal mask, and puts the old one back whatever happened to it meanwhile.
class SignalMask {
public:
    // A thread that is started meanwhile inherits the mask.
    static SignalMask block_all() noexcept {
        sigset_t all;
        sigfillset(&all);
        return {SIG_SETMASK, all};
    }

    static SignalMask unblock(std::initializer_list<int> signals) noexcept {
        sigset_t some;
        sigemptyset(&some);
        for (const int signal : signals) sigaddset(&some, signal);
        return {SIG_UNBLOCK, some};
    }

    SignalMask(const SignalMask&) = delete;
    SignalMask& operator=(const SignalMask&) = delete;
    ~SignalMask() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    SignalMask(int how, const sigset_t& signals) noexcept {
        pthread_sigmask(how, &signals, &before_);
    }

    sigset_t before_{};
};

}  // namespace zeshim
