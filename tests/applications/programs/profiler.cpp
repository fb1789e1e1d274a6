// A profiler to preload, as tools build them on Intel's PTI. It prints each launch that it is told
// of.
#include <cstddef>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int kernel_view = 1;

// The start of PTI's record. Its wheel has no headers.
struct KernelRecord {
    int view;
    void* queue;
    void* context;
    const char* name;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int ptiViewSetCallbacks(void (*)(unsigned char**, std::size_t*),
                        void (*)(unsigned char*, std::size_t, std::size_t));
int ptiViewEnable(int view);
int ptiViewGetNextRecord(unsigned char* buffer, std::size_t used, KernelRecord** record);
int ptiFlushAllViews();
}
// NOLINTEND(readability-identifier-naming)

namespace {

void lend_buffer(unsigned char** buffer, std::size_t* size) {
    *size = 1 << 16;
    *buffer = new unsigned char[*size];
}

void print_records(unsigned char* buffer, std::size_t /*size*/, std::size_t used) {
    for (KernelRecord* record = nullptr; ptiViewGetNextRecord(buffer, used, &record) == 0;) {
        if (record->view == kernel_view) std::printf("profiled %s\n", record->name);
    }
    delete[] buffer;
}

[[gnu::constructor]] void start_profiling() {
    if (ptiViewSetCallbacks(lend_buffer, print_records) != 0 || ptiViewEnable(kernel_view) != 0)
        std::abort();
    std::atexit([] { ptiFlushAllViews(); });
}

}  // namespace
