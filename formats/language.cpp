#include "formats/language.hpp"

#include "base/short_name.hpp"

namespace zeshim {

Language language_of(std::string_view kernel, Language stated) {
    if (is_openmp_region(kernel)) return Language::openmp;
    const bool is_sycl = kernel.starts_with("_ZTS") || kernel.find("__sycl_kernel_") != kernel.npos;
    return is_sycl ? Language::sycl : stated;
}

}  // namespace zeshim
