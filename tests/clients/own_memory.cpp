#include "tests/clients/own_memory.hpp"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <memory>
#include <sstream>
#include <string>

namespace client {
namespace {

// The offsets of local arguments lead the first buffer's address, and the struct follows the
// marker.
constexpr std::size_t lead_bytes = 8;
constexpr std::size_t reach_bytes = 256;
constexpr std::size_t tail_bytes = 64;
constexpr std::size_t largest_region_bytes = std::size_t{128} << 20;

constexpr std::size_t page_bytes = 4096;

struct Region {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;
};

std::vector<Region> private_writable_regions() {
    std::vector<Region> regions;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        Region region;
        char dash = 0;
        std::string access;
        std::istringstream(line) >> std::hex >> region.start >> dash >> region.end >> access;
        if (access == "rw-p" && region.end - region.start <= largest_region_bytes &&
            !line.ends_with("[stack]")) {
            regions.push_back(region);
        }
    }
    return regions;
}

// The kernel makes the copy, which ends at a page that cannot be read: another thread may unmap
// memory at any time, and a new C library keeps a guard page inside the mapping of a stack.
std::string_view copy_readable_part(const Region& region, char* buffer) {
    const iovec to{buffer, region.end - region.start};
    const iovec from{reinterpret_cast<void*>(region.start), to.iov_len};
    const ssize_t copied = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
    return {buffer, static_cast<std::size_t>(std::max<ssize_t>(copied, 0))};
}

std::string_view bytes_of(void* const& address) {
    return {reinterpret_cast<const char*>(&address), sizeof(void*)};
}

void print_window(std::string window, const std::vector<void*>& addresses) {
    for (void* const& address : addresses) {
        const std::string_view bytes = bytes_of(address);
        for (std::size_t at = 0; (at = window.find(bytes, at)) != std::string::npos;) {
            window.replace(at, bytes.size(), bytes.size(), '\xee');
        }
    }
    std::printf("payload: ");
    for (const char byte : window) std::printf("%02x", static_cast<unsigned char>(byte));
    std::printf("\n");
}

void print_windows(std::string_view memory, std::string_view marker,
                   const std::vector<void*>& addresses) {
    for (std::size_t at = 0; (at = memory.find(marker, at)) != std::string::npos; ++at) {
        const std::size_t first = memory.rfind(bytes_of(addresses.front()), at);
        if (first == std::string::npos || first < lead_bytes || at - first > reach_bytes) continue;
        const std::size_t start = first - lead_bytes;
        print_window(std::string(memory.substr(start, at + tail_bytes - start)), addresses);
    }
}

}  // namespace

void print_memory_around(std::string_view marker, const std::vector<void*>& addresses) {
    // The buffer is a shared mapping, so that it is not searched itself.
    const auto unmap = [](void* start) { munmap(start, largest_region_bytes); };
    const std::unique_ptr<void, decltype(unmap)> buffer(mmap(
        nullptr, largest_region_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    for (Region rest : private_writable_regions()) {
        while (rest.start < rest.end) {
            const auto memory = copy_readable_part(rest, static_cast<char*>(buffer.get()));
            print_windows(memory, marker, addresses);
            rest.start += memory.size() + page_bytes;
        }
    }
}

}  // namespace client
