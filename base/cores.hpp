#pragma once

namespace zeshim {

struct Cores {
    int allowed = 1;  // the cores that this thread may run on
    int idle = 0;     // on the whole machine, just now; negative if threads are queueing
};

Cores count_cores();

}  // namespace zeshim
