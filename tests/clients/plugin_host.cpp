// Runs the linked client as an RTLD_LOCAL plugin, whose loader RTLD_NEXT cannot see.

#include <dlfcn.h>

#include <cstdio>

int main(int argc, char** argv) {
    void* plugin = dlopen(PLUGIN, RTLD_LAZY | RTLD_LOCAL);
    void* entry = plugin ? dlsym(plugin, "main") : nullptr;
    if (!entry) {
        std::fprintf(stderr, "client: %s\n", dlerror());
        return 1;
    }
    return reinterpret_cast<int (*)(int, char**)>(entry)(argc, argv);
}
