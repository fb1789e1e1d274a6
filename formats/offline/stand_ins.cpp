#include "formats/offline/stand_ins.hpp"

#include "formats/spirv/index.hpp"

namespace zeshim::offline {

using namespace spirv;

Bytes stand_ins_for(const Linkage& importer) {
    enum : std::uint8_t { void_type = 1, function_type, int_type, pointer_type, zero, first_free };
    Writer names;
    Writer variables;
    Writer functions;
    Id next = first_free;
    const auto exported = [&](const std::string& name) {
        Words rest = encode_string(name);
        rest.push_back(spv::LinkageTypeExport);
        names.add(spv::OpDecorate, {next, spv::DecorationLinkageAttributes}, rest);
        return next++;
    };
    for (const std::string& name : importer.imported_variables) {
        variables.add(spv::OpVariable,
                      {pointer_type, exported(name), spv::StorageClassCrossWorkgroup, zero});
    }
    for (const std::string& name : importer.imported_functions) {
        functions.add(spv::OpFunction, {void_type, exported(name), 0, function_type});
        functions.add(spv::OpLabel, {next++});
        functions.add(spv::OpReturn, {});
        functions.add(spv::OpFunctionEnd, {});
    }

    Writer module;
    const std::array<Word, header_words> header{spv::MagicNumber, 0x10000, 0, next, 0};
    module.copy({reinterpret_cast<const std::uint8_t*>(header.data()), sizeof header});
    for (const Word capability :
         {spv::CapabilityAddresses, spv::CapabilityLinkage, spv::CapabilityKernel}) {
        module.add(spv::OpCapability, {capability});
    }
    module.add(spv::OpMemoryModel, {spv::AddressingModelPhysical64, spv::MemoryModelOpenCL});
    module.copy(names.bytes());
    module.add(spv::OpTypeVoid, {void_type});
    module.add(spv::OpTypeFunction, {function_type, void_type});
    module.add(spv::OpTypeInt, {int_type, 32, 0});
    module.add(spv::OpTypePointer, {pointer_type, spv::StorageClassCrossWorkgroup, int_type});
    module.add(spv::OpConstant, {int_type, zero, 0});
    module.copy(variables.bytes());
    module.copy(functions.bytes());
    return module.take();
}

}  // namespace zeshim::offline
