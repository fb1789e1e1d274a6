// Reaches the loader by dlopen and dlsym.

#include <dlfcn.h>

#include "tests/clients/api.hpp"

namespace {

void* resolve(const char* name) {
    static void* const loader = dlopen("libze_loader.so.1", RTLD_LAZY | RTLD_LOCAL);
    return loader ? dlsym(loader, name) : nullptr;
}

}  // namespace

int main(int argc, char** argv) { return client::run_steps(resolve, argc, argv); }
