#include "formats/spirv/linkage.hpp"

#include "formats/spirv/index.hpp"

namespace zeshim::spirv {

Linkage linkage_of(const Module& module) {
    const Index& index = module.index();
    Linkage linkage;
    const auto add = [&](Id id, std::set<std::string>& imports) {
        const Attributes& attributes = index.attributes(id);
        const std::string_view name = attributes.linkage_name;
        if (name.empty() || name.find("__spirv_") != name.npos || name.starts_with("llvm.")) return;
        (attributes.imported ? imports : linkage.exported).emplace(name);
    };
    for (const Function& function : index.functions) add(function.id, linkage.imported_functions);
    for (const Word offset : index.variables)
        add(index.at(offset).result(), linkage.imported_variables);
    return linkage;
}

}  // namespace zeshim::spirv
