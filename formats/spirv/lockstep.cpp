// Signs that a kernel's results depend on how many of its work-items run in step, which no API
// promises.
#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <utility>

#include "formats/spirv/control_flow.hpp"
#include "formats/spirv/memory.hpp"

namespace zeshim::spirv {
namespace {

bool has_sub_group_scope(const Index& index, const Instruction& instruction) {
    Word position = atomic_pointer_position(instruction);
    if (position != 0) ++position;
    if (instruction.opcode() == spv::OpMemoryBarrier) position = 1;
    if (instruction.opcode() == spv::OpControlBarrier) position = 2;
    return position != 0 &&
           index.integer(instruction[position]).value_or(spv::ScopeSubgroup) == spv::ScopeSubgroup;
}

bool is_lone_fence(const Index& index, const Instruction& instruction) {
    if (instruction.opcode() != spv::OpMemoryBarrier) return false;
    for (const Instruction& next : Instructions(index.code, instruction.end(), index.size)) {
        if (!index.is_line_or_debug_info(next)) return next.opcode() != spv::OpControlBarrier;
    }
    return true;
}

// Each sub-group combines its own values first, so another width rounds differently.
bool combines_floats(const Instruction& instruction) {
    switch (instruction.opcode()) {
        case spv::OpGroupFAdd:
        case spv::OpGroupFMin:
        case spv::OpGroupFMax:
        case spv::OpGroupFMulKHR:
        case spv::OpGroupNonUniformFAdd:
        case spv::OpGroupNonUniformFMul:
        case spv::OpGroupNonUniformFMin:
        case spv::OpGroupNonUniformFMax:
            return true;
        default:
            return false;
    }
}

// No other work-item can see private memory, where `volatile` only steers the compiler.
bool is_shared_volatile_access(const Index& index, const Instruction& instruction) {
    if (!is_volatile_access(instruction)) return false;
    const auto is_shared = [&](Word position) {
        return storage_of(index, instruction[position]) != spv::StorageClassFunction;
    };
    if (instruction.opcode() == spv::OpLoad) return is_shared(3);
    return is_shared(1) || (instruction.opcode() != spv::OpStore && is_shared(2));
}

const char* sign_in(const Index& index, const Instruction& instruction) {
    if (is_shared_volatile_access(index, instruction)) return "has a volatile access";
    if (has_sub_group_scope(index, instruction)) return "has a fence or atomic of sub-group scope";
    if (is_lone_fence(index, instruction)) return "has a fence without a barrier";
    if (combines_floats(instruction))
        return "reduces or scans floating-point values over its group";
    return nullptr;
}

bool makes_local_generic(const Index& index, const Instruction& instruction) {
    const Instruction type = index.definition(instruction.result_type());
    return is_pointer_type(type) && type[2] == spv::StorageClassGeneric &&
           storage_of(index, instruction.result()) == spv::StorageClassWorkgroup;
}

bool orders_local_memory(const Index& index, const Instruction& instruction) {
    return instruction.opcode() == spv::OpControlBarrier &&
           (index.integer(instruction[3]).value_or(0) & spv::MemorySemanticsWorkgroupMemoryMask) !=
               0;
}

// What a piece of code does to local memory, as the code before and after it sees that.
struct Exposure {
    bool is_open = true;       // some path through it has no barrier
    bool reads_early = false;  // before its first barrier
    bool writes_late = false;  // after its last barrier

    bool operator==(const Exposure&) const = default;

    void merge(const Exposure& other) {
        is_open |= other.is_open;
        reads_early |= other.reads_early;
        writes_late |= other.writes_late;
    }
};

constexpr Exposure no_path{.is_open = false};
constexpr Exposure any_access{.reads_early = true, .writes_late = true};

// Follows each path through the kernel, to find a write to local memory that reaches a read with no
// barrier between them. Addresses are not compared.
class ExchangeFinder {
public:
    ExchangeFinder(const ControlFlow& flow, bool generic_may_be_local)
        : flow_(flow),
          generic_may_be_local_(generic_may_be_local),
          summaries_(flow.routines.size(), any_access) {}

    // Callees come first, so only a recursive call is taken for `any_access`.
    bool run() {
        for (const std::size_t number : flow_.calls.postorder()) {
            summaries_[number] = summarise(flow_.routines[number]);
        }
        return has_exchange_ && has_access_;
    }

private:
    Exposure summarise(const Routine& routine) {
        if (routine.branches.size() == 0) return {};
        Exposure summary = no_path;
        std::vector<std::optional<Exposure>> before(routine.branches.size());
        before[0].emplace();
        for (std::vector<std::size_t> pending{0}; !pending.empty();) {
            const std::size_t block = pending.back();
            pending.pop_back();
            Exposure path = before[block].value_or(no_path);
            for (const Instruction& each : routine.block(block)) extend(path, *routine.index, each);
            summary.reads_early |= path.reads_early;
            if (routine.branches.successors(block).empty()) summary.merge(path);
            for (const std::size_t next : routine.branches.successors(block)) {
                Exposure merged = before[next].value_or(no_path);
                merged.merge(path);
                if (std::exchange(before[next], merged) != merged) pending.push_back(next);
            }
        }
        return summary;
    }

    void extend(Exposure& path, const Index& index, const Instruction& instruction) {
        const Exposure step = exposure_of(index, instruction);
        has_exchange_ |= path.writes_late && step.reads_early;
        path = {.is_open = path.is_open && step.is_open,
                .reads_early = path.reads_early || (path.is_open && step.reads_early),
                .writes_late = step.writes_late || (path.writes_late && step.is_open)};
    }

    Exposure exposure_of(const Index& index, const Instruction& instruction) {
        if (orders_local_memory(index, instruction)) return no_path;
        if (const auto callee = flow_.callee(index, instruction)) return summaries_[*callee];
        if (only_passes_pointers(instruction) || index.is_debug_info(instruction)) return {};
        const bool stores = instruction.opcode() == spv::OpStore;
        bool is_local = false;
        instruction.for_each_id([&](Id id, Word position) {
            // A store's second operand is the value, which may itself be a pointer.
            if (!stores || position == 1) is_local |= may_be_local(index, id);
        });
        if (!is_local) return {};
        has_access_ = true;
        return {.reads_early = !only_writes(index, instruction),
                .writes_late = !only_reads(index, instruction)};
    }

    bool may_be_local(const Index& index, Id value) const {
        const std::optional<Word> storage = storage_of(index, value);
        return storage == spv::StorageClassWorkgroup ||
               (storage == spv::StorageClassGeneric && generic_may_be_local_);
    }

    static bool is_opencl(const Index& index, const Instruction& instruction,
                          std::initializer_list<Word> numbers) {
        return is_extended(instruction) &&
               index.instruction_set(instruction[3]) == InstructionSet::opencl &&
               std::ranges::count(numbers, instruction[4]) != 0;
    }

    bool only_reads(const Index& index, const Instruction& instruction) const {
        using namespace OpenCLLIB;
        return instruction.opcode() == spv::OpLoad || instruction.opcode() == spv::OpAtomicLoad ||
               (copies_memory(instruction) && !may_be_local(index, instruction[1])) ||
               is_opencl(index, instruction, {Vloadn, Vload_half, Vload_halfn, Vloada_halfn});
    }

    bool only_writes(const Index& index, const Instruction& instruction) const {
        using namespace OpenCLLIB;
        return instruction.opcode() == spv::OpStore || instruction.opcode() == spv::OpAtomicStore ||
               (copies_memory(instruction) && !may_be_local(index, instruction[2])) ||
               is_opencl(index, instruction,
                         {Vstoren, Vstore_half, Vstore_half_r, Vstore_halfn, Vstore_halfn_r,
                          Vstorea_halfn, Vstorea_halfn_r});
    }

    const ControlFlow& flow_;
    const bool generic_may_be_local_;
    std::vector<Exposure> summaries_;  // for each routine
    bool has_exchange_ = false;
    bool has_access_ = false;
};

}  // namespace

std::optional<std::string> Module::lockstep_sign(const Kernel& kernel) const {
    const Index& index = *index_;
    const ControlFlow flow(index, kernel);
    for (const Routine& routine : flow.routines) {
        for (const Instruction& instruction : index.body(*routine.function)) {
            if (const char* sign = sign_in(index, instruction)) return sign;
        }
    }
    const Instruction cast = index.generic_local.find(index, kernel, makes_local_generic);
    if (!ExchangeFinder(flow, static_cast<bool>(cast)).run()) return std::nullopt;
    return "reads local memory after a write, without a barrier between them";
}

}  // namespace zeshim::spirv
