#include "base/short_name.hpp"
#include "formats/machine/liveness.hpp"
#include "formats/native/machine_code.hpp"
#include "formats/offline/debug_info.hpp"
#include "formats/offline/images.hpp"
#include "formats/offline/labels.hpp"
#include "formats/offline/stand_ins.hpp"
#include "tests/fuzz/target.hpp"

namespace zeshim::fuzz {
namespace {

void read_as_text(std::string_view text) {
    require(short_name(text).size() <= 48, "a short name is short");
    const machine::FlowNode node{machine::read_operands(text, 64)};
    require(machine::live_registers({&node, 1}, 64).at(0) <= 513, "live registers exist");
}

void read_debug_info(ByteView binary) {
    const auto info = offline::DebugReader(binary).read("tiles");
    for (const auto& row : info ? info->rows : std::vector<offline::DebugInfo::Row>{}) {
        require(row.source.line == 0 || row.source.file < info->files.size(), "a line has a file");
    }
}

}  // namespace

void exercise(ByteView input) {
    if (offline::kind_of(input) == offline::FileKind::other) return read_as_text(as_text(input));
    for (const offline::Image& image : offline::read_images({input.begin(), input.end()})) {
        offline::runtime_options(image, "pvc");
        if (!spirv::is_spirv(image.code)) {
            read_debug_info(image.code);
            native::ip_versions(image.code);
            continue;
        }
        const spirv::Module module(image.code);
        offline::stand_ins_for(spirv::linkage_of(module));
        offline::add_labels(module);
        for (const spirv::Kernel& kernel : module.kernels()) module.lambda_place(kernel);
    }
}

}  // namespace zeshim::fuzz
