#include "tests/shim/allocations.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <map>
#include <new>
#include <span>
#include <string_view>

#include "tests/support/files.hpp"

// This redirects the shim's imports. Unlike a malloc of our own, that also works under sanitizers.
namespace zeshim::test {
namespace {

std::atomic<std::uint64_t> allocations_made;
std::uint64_t failing_number = 0;
std::atomic<void (*)()> observer;

bool next_fails() {
    if (void (*const observe)() = observer) observe();
    return ++allocations_made == failing_number;
}

template <auto Allocate, typename... Args>
void* or_null(Args... args) {
    if (!next_fails()) return Allocate(args...);
    errno = ENOMEM;
    return nullptr;
}

template <typename... Args>
void* or_throw(Args... args) {
    if (next_fails()) throw std::bad_alloc();
    return operator new(args...);
}

void* replacement_for(std::string_view symbol) {
    using Size = std::size_t;
    if (symbol == "malloc") return reinterpret_cast<void*>(or_null<malloc, Size>);
    if (symbol == "calloc") return reinterpret_cast<void*>(or_null<calloc, Size, Size>);
    if (symbol == "realloc") return reinterpret_cast<void*>(or_null<realloc, void*, Size>);
    if (symbol == "aligned_alloc")
        return reinterpret_cast<void*>(or_null<aligned_alloc, Size, Size>);
    if (symbol == "_Znwm") return reinterpret_cast<void*>(or_throw<Size>);
    if (symbol == "_ZnwmSt11align_val_t")
        return reinterpret_cast<void*>(or_throw<Size, std::align_val_t>);
    return nullptr;
}

void overwrite(std::uintptr_t slot, void* function) {
    const std::uintptr_t page = sysconf(_SC_PAGESIZE);
    mprotect(reinterpret_cast<void*>(slot / page * page), page, PROT_READ | PROT_WRITE);
    *reinterpret_cast<void**>(slot) = function;
}

}  // namespace

void watch_shim_allocations(std::uint64_t failing) {
    allocations_made = 0;
    failing_number = failing;
    link_map* shim = nullptr;
    dlinfo(dlopen(shim_library().c_str(), RTLD_LAZY | RTLD_NOLOAD), RTLD_DI_LINKMAP, &shim);
    std::map<Elf64_Sxword, Elf64_Addr> dynamic;
    for (const Elf64_Dyn* entry = shim->l_ld; entry->d_tag != DT_NULL; ++entry) {
        dynamic[entry->d_tag] = entry->d_un.d_ptr;
    }
    const auto* symbols = reinterpret_cast<const Elf64_Sym*>(dynamic[DT_SYMTAB]);
    const auto* names = reinterpret_cast<const char*>(dynamic[DT_STRTAB]);
    for (const auto& [table, bytes] : {std::pair{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}}) {
        for (const Elf64_Rela& relocation :
             std::span(reinterpret_cast<const Elf64_Rela*>(dynamic[table]),
                       dynamic[bytes] / sizeof(Elf64_Rela))) {
            void* const function =
                replacement_for(names + symbols[ELF64_R_SYM(relocation.r_info)].st_name);
            if (function != nullptr) overwrite(shim->l_addr + relocation.r_offset, function);
        }
    }
}

std::uint64_t shim_allocations() { return allocations_made; }

void on_shim_allocation(void (*observe)()) {
    observer = observe;
    watch_shim_allocations();
}

}  // namespace zeshim::test
