// A wait is a loop that branches on a poll: a read of global memory that can see another group's
// write. The loop that retries a compare-and-swap looks the same, but needs no other group to run.
#include "formats/spirv/waiting.hpp"

#include <algorithm>
#include <set>

#include "formats/spirv/control_flow.hpp"
#include "formats/spirv/memory.hpp"

namespace zeshim::spirv {
namespace {

using Node = Graph::Node;
using Nodes = std::vector<Node>;

// A block, and whether it can run more than once in a work-item.
struct Place {
    std::size_t routine;
    std::size_t block;
    bool repeats;
};

// One flag for each block of each routine.
using BlockFlags = std::vector<std::vector<bool>>;

bool calls_import(const Index& index, const Instruction& instruction, std::string_view name_part) {
    // Each call is asked, so the length of a name must not count.
    constexpr std::size_t longest_builtin_name = 256;
    if (instruction.opcode() != spv::OpFunctionCall) return false;
    const auto& callee = index.attributes(instruction[3]);
    const auto name = std::string_view(callee.linkage_name).substr(0, longest_builtin_name);
    return callee.imported && name.find(name_part) != std::string_view::npos;
}

bool is_device_barrier(const Index& index, const Instruction& instruction) {
    if (instruction.opcode() == spv::OpControlBarrier) {
        return index.integer(instruction[1]).value_or(spv::ScopeDevice) <= spv::ScopeDevice;
    }
    return calls_import(index, instruction, "global_barrier") ||
           calls_import(index, instruction, "device_barrier");
}

bool may_be_global(std::optional<Word> storage) {
    return storage == spv::StorageClassCrossWorkgroup || storage == spv::StorageClassGeneric ||
           storage == spv::StorageClassDeviceOnlyINTEL || storage == spv::StorageClassHostOnlyINTEL;
}

// An atomic that always changes its counter hands out work, and cannot watch for a value.
bool takes_ticket(const Index& index, const Instruction& atomic) {
    const Word opcode = atomic.opcode();
    if (opcode == spv::OpAtomicIAdd || opcode == spv::OpAtomicISub) {
        return index.integer(atomic[6]).value_or(0) != 0;
    }
    return opcode == spv::OpAtomicIIncrement || opcode == spv::OpAtomicIDecrement;
}

bool copies_value(const Instruction& instruction) {
    const Word opcode = instruction.opcode();
    return opcode == spv::OpPhi || opcode == spv::OpBitcast || opcode == spv::OpCopyObject ||
           opcode == spv::OpCompositeExtract || opcode == spv::OpCompositeInsert;
}

BlockFlags repeating_blocks(const ControlFlow& flow) {
    const std::vector<bool> is_recursive = flow.calls.on_cycle();
    BlockFlags repeats;
    Nodes called_in_loop;
    for (const Routine& routine : flow.routines) {
        if (is_recursive[repeats.size()]) called_in_loop.push_back(repeats.size());
        const std::vector<bool>& in_loop = repeats.emplace_back(routine.branches.on_cycle());
        for (std::size_t block = 0; block < in_loop.size(); ++block) {
            for (const Instruction& instruction : routine.block(block)) {
                const auto callee = flow.callee(*routine.index, instruction);
                if (callee && in_loop[block]) called_in_loop.push_back(*callee);
            }
        }
    }
    const std::vector<bool> repeats_whole = flow.calls.reached_from(called_in_loop);
    for (std::size_t number = 0; number < repeats.size(); ++number) {
        if (repeats_whole[number]) repeats[number].assign(repeats[number].size(), true);
    }
    return repeats;
}

// The blocks that lie on a cycle of their routine which passes none of `avoided`.
BlockFlags cycles_avoiding(const ControlFlow& flow, const std::vector<Place>& avoided) {
    std::set<std::pair<std::size_t, std::size_t>> ends;
    for (const Place& place : avoided) ends.emplace(place.routine, place.block);
    BlockFlags on_cycle;
    for (const Routine& routine : flow.routines) {
        Graph rest(routine.branches.size());
        for (Node block = 0; block < rest.size(); ++block) {
            if (ends.contains({on_cycle.size(), block})) continue;
            for (const Node next : routine.branches.successors(block)) rest.add_edge(block, next);
        }
        on_cycle.push_back(rest.on_cycle());
    }
    return on_cycle;
}

// Where values go, in any order of execution. A node is a value, the content of a private variable,
// or what a function returns.
class ValueFlow {
public:
    explicit ValueFlow(const ControlFlow& flow) : flow_(flow) {}

    void add(const Place& place, const Instruction& instruction) {
        const Routine& routine = flow_.routines[place.routine];
        index_ = routine.index;
        place_ = place;
        const Word opcode = instruction.opcode();
        if (opcode == spv::OpBranchConditional || opcode == spv::OpSwitch) {
            if (place.repeats) loop_conditions_.emplace_back(node(instruction[1]), place);
        } else if (opcode == spv::OpMemoryBarrier) {
            loop_has_fence_ |= place.repeats;
        } else if (opcode == spv::OpReturnValue) {
            copy(node(instruction[1]), node(routine.function->id));
        } else if (opcode == spv::OpStore) {
            add_store(instruction);
        } else if (opcode == spv::OpLoad) {
            add_load(instruction);
        } else if (atomic_pointer_position(instruction) == 3 &&
                   may_be_global(storage_of(*index_, instruction[3]))) {
            add_global_atomic(instruction);
        } else if (const auto callee = flow_.callee(*index_, instruction)) {
            add_call(instruction, flow_.routines[*callee]);
        } else if (!index_->is_debug_info(instruction)) {
            add_other(instruction);
        }
    }

    // A poll that serves a retry counts only on the way round a loop that does not retry.
    bool loop_branches_on_poll() const {
        Nodes retried;
        std::vector<Place> retry_places;
        for (const Swap& swap : retries()) {
            retried.insert(retried.end(), {swap.result, swap.expected});
            retry_places.push_back(swap.place);
        }
        const std::vector<bool> serves_retry = copies_.reversed().reached_from(retried);
        Nodes polls;
        Nodes retry_polls;
        for (const Read& read : loop_reads_) {
            // A fence keeps the compiler from moving a plain read out of its loop.
            if (!read.is_poll && !loop_has_fence_) continue;
            (serves_retry[read.result] ? retry_polls : polls).push_back(read.result);
        }
        const std::vector<bool> follows_poll = influences_.reached_from(polls);
        const std::vector<bool> follows_retry_poll = influences_.reached_from(retry_polls);
        const BlockFlags loops_without_retry = cycles_avoiding(flow_, retry_places);
        return std::ranges::any_of(loop_conditions_, [&](const auto& each) {
            const auto& [condition, place] = each;
            return follows_poll[condition] || (follows_retry_poll[condition] &&
                                               loops_without_retry[place.routine][place.block]);
        });
    }

private:
    struct Read {
        Node result;
        Node address;
        Place place;
        bool is_poll;  // atomic or volatile
    };

    struct Swap {
        Node result;
        Node address;
        Node expected;
        Node replacement;
        Place place;
    };

    // A retry expects only what it has read from its address since its last attempt, and has
    // something new to put there. A wait holds on to the value that it wants to see.
    std::vector<Swap> retries() const {
        Nodes expected;
        std::set<Node> addresses;
        for (const Swap& swap : swaps_) {
            expected.push_back(swap.expected);
            addresses.insert(swap.address);
        }
        const std::vector<bool> is_expected = copies_.reversed().reached_from(expected);
        Nodes renewals;
        std::vector<Place> renewal_places;
        for (const Read& read : loop_reads_) {
            if (!is_expected[read.result] || !addresses.contains(read.address)) continue;
            renewals.push_back(read.result);
            renewal_places.push_back(read.place);
        }
        const std::vector<bool> is_renewed = copies_.reached_from(renewals);
        const std::vector<bool> is_made = copies_.reached_from(made_);
        const BlockFlags loops_without_renewal = cycles_avoiding(flow_, renewal_places);
        std::vector<Swap> found;
        std::ranges::copy_if(swaps_, std::back_inserter(found), [&](const Swap& swap) {
            return is_renewed[swap.expected] && !is_made[swap.expected] &&
                   is_made[swap.replacement] &&
                   !loops_without_renewal[swap.place.routine][swap.place.block];
        });
        return found;
    }

    Node new_node() {
        copies_.add_node();
        return influences_.add_node();
    }

    Node node(const Index& index, Id id) {
        const auto [entry, is_new] = nodes_.try_emplace({&index, id}, copies_.size());
        if (!is_new) return entry->second;
        const Instruction value = index.definition(id);
        const Function* function = index.function_around(value.offset());
        const bool is_given = value.opcode() == spv::OpFunctionParameter
                                  ? function == flow_.routines.front().function
                                  : function == nullptr && value.opcode() != spv::OpUndef;
        if (is_given) made_.push_back(entry->second);
        return new_node();
    }

    Node node(Id id) { return node(*index_, id); }

    void copy(Node from, Node to) {
        copies_.add_edge(from, to);
        influences_.add_edge(from, to);
    }

    std::optional<Node> private_variable(Id pointer) {
        const Instruction variable = variable_behind(*index_, pointer);
        if (!variable || variable[3] != spv::StorageClassFunction) return std::nullopt;
        return node(variable[2]);
    }

    // A variable whose address is handed on can be read and written through any pointer.
    void let_escape(Id value) {
        if (const std::optional<Node> variable = private_variable(value)) {
            influences_.add_edge(*variable, other_memory_);
            influences_.add_edge(other_memory_, *variable);
        }
    }

    bool points_to_other_memory(Id value) {
        return storage_of(*index_, value) == spv::StorageClassWorkgroup || private_variable(value);
    }

    // Equal for casts of one pointer, and for loads of it from one private variable.
    Node address(Id pointer) {
        const Instruction source = index_->definition(without_casts(*index_, pointer));
        if (source.opcode() != spv::OpLoad) return node(source.result());
        return private_variable(source[3]).value_or(node(source[2]));
    }

    void add_global_read(Node result, Node address, bool is_poll) {
        if (place_.repeats) loop_reads_.push_back({result, address, place_, is_poll});
    }

    void add_store(const Instruction& store) {
        let_escape(store[2]);
        if (const std::optional<Node> variable = private_variable(store[1])) {
            copy(node(store[2]), *variable);
        } else if (storage_of(*index_, store[1]) != spv::StorageClassCrossWorkgroup) {
            influences_.add_edge(node(store[2]), other_memory_);
        }
    }

    void add_load(const Instruction& load) {
        const Node result = node(load[2]);
        if (const auto variable = private_variable(load[3])) return copy(*variable, result);
        const std::optional<Word> storage = storage_of(*index_, load[3]);
        if (storage != spv::StorageClassCrossWorkgroup) influences_.add_edge(other_memory_, result);
        if (!may_be_global(storage)) return made_.push_back(result);
        add_global_read(result, address(load[3]), is_volatile_access(load));
    }

    void add_global_atomic(const Instruction& atomic) {
        const Node result = node(atomic[2]);
        if (takes_ticket(*index_, atomic)) return made_.push_back(result);
        add_global_read(result, address(atomic[3]), true);
        if (atomic.opcode() == spv::OpAtomicCompareExchange ||
            atomic.opcode() == spv::OpAtomicCompareExchangeWeak) {
            swaps_.push_back({.result = result,
                              .address = address(atomic[3]),
                              .expected = node(atomic[8]),
                              .replacement = node(atomic[7]),
                              .place = place_});
        }
    }

    void add_call(const Instruction& call, const Routine& callee) {
        Word position = 4;
        for (const Id parameter : callee.function->parameters) {
            const Id argument = call[position++];
            let_escape(argument);
            const Node from = node(argument);
            copy(from, node(*callee.index, parameter));
        }
        const Node returned = node(*callee.index, callee.function->id);
        copy(returned, node(call[2]));
    }

    void add_other(const Instruction& instruction) {
        const Word opcode = instruction.opcode();
        if (opcode == spv::OpLifetimeStart || opcode == spv::OpLifetimeStop) return;
        const bool is_copy = copies_value(instruction);
        const bool keeps_address = base_pointer(instruction) != 0;
        const Node result = instruction.result() != 0 ? node(instruction.result()) : new_node();
        instruction.for_each_id([&](Id id, Word) {
            // Types and labels have no type, and hold no value.
            if (!index_->type_of(id)) return;
            if (!keeps_address) let_escape(id);
            if (!only_passes_pointers(instruction) && points_to_other_memory(id)) {
                influences_.add_edge(result, other_memory_);
                influences_.add_edge(other_memory_, result);
            }
            const Node operand = node(id);
            is_copy ? copy(operand, result) : influences_.add_edge(operand, result);
        });
        if (!is_copy && !is_variable(instruction)) made_.push_back(result);
        // Inline assembly and the vector back end have atomics of their own.
        if (opcode == spv::OpAsmCallINTEL || calls_import(*index_, instruction, "atomic")) {
            add_global_read(result, result, true);
        }
    }

    const ControlFlow& flow_;
    const Index* index_ = nullptr;  // of the instruction that is being added
    Place place_{};                 // of the same
    std::map<std::pair<const Index*, Id>, Node> nodes_;
    Graph copies_;
    Graph influences_;                      // the copies, and all else that a value is made from
    const Node other_memory_ = new_node();  // local memory, and what unknown pointers point to
    Nodes made_;                            // values that are neither copies nor global reads
    std::vector<Read> loop_reads_;          // of global memory
    std::vector<std::pair<Node, Place>> loop_conditions_;
    std::vector<Swap> swaps_;
    bool loop_has_fence_ = false;
};

}  // namespace

bool groups_may_wait(const Module& home, const Kernel& kernel,
                     std::span<const Module* const> linked) {
    const ControlFlow flow(home.index(), kernel, linked);
    const BlockFlags repeats = repeating_blocks(flow);
    ValueFlow values(flow);
    for (std::size_t number = 0; number < flow.routines.size(); ++number) {
        const Routine& routine = flow.routines[number];
        for (std::size_t block = 0; block < routine.branches.size(); ++block) {
            for (const Instruction& instruction : routine.block(block)) {
                if (is_device_barrier(*routine.index, instruction)) return true;
                values.add({number, block, repeats[number][block]}, instruction);
            }
        }
    }
    return values.loop_branches_on_poll();
}

}  // namespace zeshim::spirv
