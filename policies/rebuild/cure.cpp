#include "policies/rebuild/cure.hpp"

#include <algorithm>

#include "cure_list.hpp"

namespace zeshim {

namespace cures {
#define ZESHIM_DECLARE_CURE(file) const Cure& file();
ZESHIM_CURES(ZESHIM_DECLARE_CURE)
}  // namespace cures

std::vector<const Cure*> all_cures() {
#define ZESHIM_LIST_CURE(file) &cures::file(),
    std::vector<const Cure*> all{ZESHIM_CURES(ZESHIM_LIST_CURE)};
    std::ranges::sort(all, {}, &Cure::rank);
    return all;
}

const Cure& cure_of(const Step& step) {
#define ZESHIM_MATCH_CURE(file) \
    if (cures::file().name == step.cure) return cures::file();
    ZESHIM_CURES(ZESHIM_MATCH_CURE)
    throw FormatError("a recipe names an unknown cure");
}

}  // namespace zeshim
