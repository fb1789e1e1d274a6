// How DPC++'s and OpenMP's runtimes turn what is in an image into options for the driver.
#include <algorithm>
#include <optional>

#include "formats/offline/images.hpp"

namespace zeshim::offline {
namespace {

// "-ftarget-register-alloc-mode=pvc:OPTION" is that option on that device, and nothing elsewhere.
std::string for_family(std::string_view options, std::string_view family) {
    constexpr std::string_view prefix = "-ftarget-register-alloc-mode=";
    std::string result;
    while (!options.empty()) {
        std::string_view word = options.substr(0, options.find(' '));
        options.remove_prefix(std::min(word.size() + 1, options.size()));
        if (word == "-ftarget-compile-fast")
            word = "-igc_opts 'PartitionUnit=1,SubroutineThreshold=50000'";
        if (word.starts_with(prefix)) {
            word.remove_prefix(prefix.size());
            word = word.substr(0, word.find(':')) == family ? word.substr(word.find(':') + 1) : "";
        }
        if (!word.empty()) result.append(word).append(" ");
    }
    return result;
}

std::string sycl_options(const Image& image) {
    const auto property = [&](std::string_view name) {
        const auto found = image.properties.find(name);
        return found == image.properties.end() ? std::nullopt : std::optional(found->second);
    };
    const bool is_esimd = property("isEsimdImage") > 0U;
    std::string options = is_esimd ? "-vc-codegen -disable-finalizer-msg " : "";
    const auto mode = property("sycl-register-alloc-mode");
    if (property("sycl-grf-size") == 256U || mode == 2U) {
        options += is_esimd ? "-doubleGRF " : "-ze-opt-large-register-file ";
    } else if (property("sycl-grf-size") == 0U || mode == 0U) {
        options += "-ze-intel-enable-auto-large-GRF-mode ";
    }
    const auto level = property("optLevel");
    if (level && !is_esimd) options += *level == 0 ? "-ze-opt-disable" : "-ze-opt-level=2";
    return options;
}

}  // namespace

std::string runtime_options(const Image& image, std::string_view family) {
    const std::string own = for_family(image.options, family);
    if (image.runtime == Runtime::sycl) return own + sycl_options(image);
    if (image.runtime == Runtime::openmp) return own + "-cl-std=CL2.0 -cl-take-global-address";
    return image.options;
}

}  // namespace zeshim::offline
