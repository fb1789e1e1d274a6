#include "tests/fake_driver/workers.hpp"

#include <dlfcn.h>
#include <sys/shm.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <iomanip>
#include <sstream>

#include "tests/fake_driver/script.hpp"

namespace zeshim::fake {
namespace {

struct SharedMemory {
    Workers workers;
    std::atomic_flag is_busy;
    std::array<char, 1 << 16> script;
};

SharedMemory* shared = nullptr;
bool is_worker = false;

// The driver and its twin each have their own.
std::string variable_name() {
    Dl_info object{};
    dladdr(&shared, &object);
    return std::strstr(object.dli_fname, "twin") ? "FAKE_TWIN_WORKERS" : "FAKE_WORKERS";
}

template <typename Use>
void with_script_text(Use use) {
    while (shared->is_busy.test_and_set()) sched_yield();
    use(shared->script);
    shared->is_busy.clear();
}

// `item` takes each number, text and count in turn, to write it or to read it.
void visit_script(Script& script, auto&& item) {
    const auto number = [&](auto& value) {
        auto wide = static_cast<std::uint64_t>(value);
        item(wide);
        value = static_cast<std::remove_reference_t<decltype(value)>>(wide);
    };
    const auto numbers = [&](auto&... values) { (number(values), ...); };
    const auto each = [&](auto& list, auto visit) {
        std::size_t count = list.size();
        number(count);
        list.resize(count);
        for (auto& element : list) visit(element);
    };
    numbers(script.profile, script.ip_version, script.pci_id, script.driver_build,
            script.default_registers, script.memory_bytes, script.binaries_hold_spirv,
            script.binaries_hold_constants, script.binaries_hold_arguments,
            script.cutting_changes_code, script.needs_gpu);
    each(script.register_sizes, number);
    std::vector<std::pair<std::string, std::vector<Variant>>> kernels(script.kernels.begin(),
                                                                      script.kernels.end());
    each(kernels, [&](auto& kernel) {
        item(kernel.first);
        each(kernel.second, [&](Variant& v) {
            numbers(v.registers, v.required_simd, v.with_local_memory, v.spill, v.simd,
                    v.private_bytes, v.error);
            item(v.with_flag);
            item(v.error_log);
        });
    });
    script.kernels = {kernels.begin(), kernels.end()};
}

}  // namespace

Workers& shared_workers() {
    if (!shared) {
        const int id = shmget(IPC_PRIVATE, sizeof *shared, 0600);
        shared = static_cast<SharedMemory*>(shmat(id, nullptr, 0));
        shmctl(id, IPC_RMID, nullptr);  // it lasts while it is attached
        setenv(variable_name().c_str(), std::to_string(id).c_str(), 1);
    }
    return shared->workers;
}

void publish(const Script& script) {
    if (!shared || is_worker) return;
    std::ostringstream out;
    Script copy = script;
    visit_script(copy, [&]<typename Item>(Item& value) {
        if constexpr (std::is_same_v<Item, std::string>) {
            out << std::quoted(value) << ' ';
        } else {
            out << value << ' ';
        }
    });
    with_script_text(
        [&](auto& text) { text.at(out.view().copy(text.data(), text.size())) = '\0'; });
}

void adopt_published(Script& script) {
    const char* id = std::getenv(variable_name().c_str());
    if (!id || !is_in_worker()) return;
    void* const memory = shmat(std::stoi(id), nullptr, 0);
    if (reinterpret_cast<std::intptr_t>(memory) == -1) _exit(EXIT_FAILURE);  // the test is over
    shared = static_cast<SharedMemory*>(memory);
    is_worker = true;
    shared->workers.latest_pid = getpid();
    if (const char* mask = std::getenv("ZE_AFFINITY_MASK"))
        std::string_view(mask).copy(shared->workers.affinity_mask.data(), 15);
    ++shared->workers.started;

    std::istringstream in;
    with_script_text([&](auto& text) { in.str(text.data()); });
    visit_script(script, [&]<typename Item>(Item& value) {
        if constexpr (std::is_same_v<Item, std::string>) {
            in >> std::quoted(value);
        } else {
            in >> value;
        }
    });
}

bool worker_meets_fault() {
    if (!is_worker || ++shared->workers.calls != shared->workers.failing_call) return false;
    switch (shared->workers.fault.load()) {
        case Fault::error:
            break;
        case Fault::crash:
            std::signal(SIGSEGV, SIG_DFL);  // past a sanitizer's handler
            asm volatile("movb $0, 0");
            break;
        case Fault::abort:
            std::fputs("Abort was called\n", stderr);
            std::abort();
        case Fault::kill:
            raise(SIGKILL);
            break;
        case Fault::exit:
            _exit(EXIT_SUCCESS);
        case Fault::hang:
            for (;;) pause();
    }
    return true;
}

void worker_creates_kernel() {
    if (is_worker) ++shared->workers.kernels_created;
}

void worker_compiles() {
    if (!is_worker) return;
    Workers& workers = shared->workers;
    ++workers.compiles;
    if (!std::getenv("SetCommandStreamReceiver")) ++workers.compiles_on_gpu;
    ++workers.held;
    while (workers.hold) usleep(500);
    --workers.held;
}

}  // namespace zeshim::fake
