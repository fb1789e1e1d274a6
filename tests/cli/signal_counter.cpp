// Prints its process id, then a line for each signal. SIGRTMIN + 1 ends it, and SIGTSTP stops it.
// With an argument, it first makes a process group of its own.
#include <unistd.h>

#include <csignal>
#include <cstdio>

int main(int argc, char** /*argv*/) {
    if (argc > 1) setpgid(0, 0);
    sigset_t counted;
    sigfillset(&counted);
    sigdelset(&counted, SIGTSTP);
    sigprocmask(SIG_SETMASK, &counted, nullptr);
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    std::printf("%d ready\n", getpid());
    for (siginfo_t signal{}; signal.si_signo != SIGRTMIN + 1;) {
        if (sigwaitinfo(&counted, &signal) < 0) continue;
        std::printf("got %d:%d\n", signal.si_signo, signal.si_code == SI_QUEUE ? signal.si_int : 0);
    }
}
