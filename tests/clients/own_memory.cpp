#include "tests/clients/own_memory.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <fstream>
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

// A new C library keeps a thread's guard page inside the writable mapping of its stack.
bool readable(std::uintptr_t page) {
    char byte = 0;
    const iovec to{&byte, 1};
    const iovec from{reinterpret_cast<void*>(page), 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

std::vector<std::string_view> writable_regions() {
    std::vector<std::string_view> regions;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        std::uintptr_t start = 0;
        std::uintptr_t end = 0;
        char dash = 0;
        std::string access;
        std::istringstream(line) >> std::hex >> start >> dash >> end >> access;
        if (access != "rw-p" || end - start > largest_region_bytes || line.ends_with("[stack]")) {
            continue;
        }
        for (std::uintptr_t page = start; page <= end; page += page_bytes) {
            if (page < end && readable(page)) continue;
            regions.emplace_back(reinterpret_cast<const char*>(start), page - start);
            start = page + page_bytes;
        }
    }
    return regions;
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

}  // namespace

void print_memory_around(std::string_view marker, const std::vector<void*>& addresses) {
    for (const std::string_view region : writable_regions()) {
        for (std::size_t at = 0; (at = region.find(marker, at)) != std::string::npos; ++at) {
            const std::size_t first = region.rfind(bytes_of(addresses.front()), at);
            if (first == std::string::npos || first < lead_bytes || at - first > reach_bytes)
                continue;
            const std::size_t start = first - lead_bytes;
            print_window(std::string(region.substr(start, at + tail_bytes - start)), addresses);
        }
    }
}

}  // namespace client
