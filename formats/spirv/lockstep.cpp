// Signs that a kernel counts on its work-items running in step, which no API promises.
#include "formats/spirv/index.hpp"

namespace zeshim::spirv {
namespace {

bool is_volatile_access(const Index& /*index*/, const Instruction& instruction) {
    const auto is_volatile = [&](Word mask) {
        return mask < instruction.size() &&
               (instruction[mask] & spv::MemoryAccessVolatileMask) != 0;
    };
    switch (instruction.opcode()) {
        case spv::OpStore:
        case spv::OpCopyMemory:
            return is_volatile(3);
        case spv::OpLoad:
        case spv::OpCopyMemorySized:
            return is_volatile(4);
        default:
            return false;
    }
}

bool points_to_local_memory(const Index& index, const Instruction& instruction) {
    if (instruction.result_type() == 0) return false;
    const Instruction type = index.definition(instruction.result_type());
    return is_pointer_type(type) && type[2] == spv::StorageClassWorkgroup;
}

bool is_group_barrier(const Index& /*index*/, const Instruction& instruction) {
    return instruction.opcode() == spv::OpControlBarrier ||
           instruction.opcode() == spv::OpControlBarrierWaitINTEL;
}

}  // namespace

std::optional<std::string> Module::lockstep_sign(const Kernel& kernel) const {
    const Index& index = *index_;
    if (index.volatile_access.find(index, kernel, is_volatile_access)) {
        return "has a volatile access";
    }
    if (index.local_memory.find(index, kernel, points_to_local_memory) &&
        !index.barrier.find(index, kernel, is_group_barrier)) {
        return "uses local memory without a barrier";
    }
    return std::nullopt;
}

}  // namespace zeshim::spirv
