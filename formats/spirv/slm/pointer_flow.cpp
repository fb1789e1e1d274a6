#include "formats/spirv/slm/pointer_flow.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <tuple>

#include "base/graph.hpp"
#include "formats/spirv/slm/access.hpp"

namespace zeshim::spirv::slm {
namespace {

constexpr Word largest_alignment = 4096;

bool is_comparison(const Instruction& instruction) {
    const Word opcode = instruction.opcode();
    return opcode == spv::OpPtrEqual || opcode == spv::OpPtrNotEqual ||
           (opcode >= spv::OpIEqual && opcode <= spv::OpSLessThanEqual);
}

bool is_private_pointer(const Instruction& type) {
    return type.opcode() == spv::OpTypePointer &&
           (type[2] == spv::StorageClassFunction || type[2] == spv::StorageClassGeneric);
}

bool has_recursion(const Index& index) {
    Graph calls(index.functions.size());
    for (const Function& function : index.functions) {
        for (const Instruction& instruction : index.body(function)) {
            if (instruction.opcode() != spv::OpFunctionCall) continue;
            const Function* callee = index.function(instruction[3]);
            if (callee == nullptr) throw FormatError("a SPIR-V call names no function");
            calls.add_edge(index.number_of(function), index.number_of(*callee));
        }
    }
    return std::ranges::any_of(calls.on_cycle(), std::identity());
}

class Tracer {
public:
    explicit Tracer(const Index& index) : index_(index) {}

    PointerFlow run() {
        read_alignments();
        for (const Function& function : index_.functions) read_function(function);
        std::sort(uses_.begin(), uses_.end());
        while (!pending_.empty()) {
            const Id value = pending_.back();
            pending_.pop_back();
            follow(value);
        }
        for (const Function& function : index_.functions) {
            for (const Instruction& each : index_.body(function)) check_sources(function, each);
        }
        return group_into_families();
    }

private:
    struct Use {
        Id value;
        Word offset;
        Word position;

        bool operator<(const Use& other) const {
            return std::tie(value, offset, position) <
                   std::tie(other.value, other.offset, other.position);
        }
    };

    // Not in the index: compilers state so many that they would double its size.
    void read_alignments() {
        for (const Instruction& global : index_.globals()) {
            if (global.opcode() == spv::OpDecorate && global[2] == spv::DecorationAlignment) {
                alignments_[global[1]] = global[3];
            }
        }
    }

    void read_function(const Function& function) {
        std::size_t blocks = 0;
        for (const Instruction& instruction : index_.body(function)) {
            if (instruction.opcode() == spv::OpLabel) ++blocks;
            if (is_variable(instruction)) add_if_array(instruction, blocks == 1);
            if (index_.is_debug_info(instruction)) continue;
            instruction.for_each_id([&](Id id, Word position) {
                if (may_carry_address(function, instruction, id)) {
                    uses_.push_back({id, instruction.offset(), position});
                }
            });
        }
    }

    bool may_carry_address(const Function& function, const Instruction& user, Id id) const {
        const Instruction value = index_.definition(id);
        if (value.opcode() == spv::OpFunction) return user.opcode() == spv::OpFunctionCall;
        if (value.offset() < function.begin || value.offset() >= function.end) return false;
        return value.opcode() == spv::OpConvertPtrToU || is_private_pointer(index_.type_of(id));
    }

    void add_if_array(const Instruction& variable, bool in_first_block) {
        const Instruction pointer = index_.definition(variable[1]);
        const bool typed = is_private_pointer(pointer);
        if (variable[3] != spv::StorageClassFunction || (!typed && variable.size() < 5)) return;
        const Id type = typed ? pointer[3] : variable[4];
        const auto layout = index_.layout(type);
        if (layout ? !layout->holds_array : index_.definition(type).opcode() != spv::OpTypeArray) {
            return;
        }
        const Id id = variable[2];
        const Word alignment =
            alignments_.emplace(id, layout.value_or(Layout{}).alignment).first->second;
        arrays_.push_back({id, layout.value_or(Layout{}).size, alignment});
        parents_.push_back(parents_.size());
        obstacles_.emplace_back();
        track(id, arrays_.size() - 1);
        if (!typed) refuse(id, "it is an untyped variable");
        if (!layout) refuse(id, "its size is not known before specialisation");
        if (!in_first_block) refuse(id, "it is allocated at run time");
        if (!std::has_single_bit(alignment) || alignment > largest_alignment) {
            refuse(id, fmt::format("it is aligned to {} bytes", alignment));
        }
    }

    void track(Id value, std::size_t array) {
        const auto [known, added] = array_of_.emplace(value, array);
        if (!added) {
            parents_[root(array)] = root(known->second);
            return;
        }
        pending_.push_back(value);
        if (index_.attributes(value).in_group) refuse(value, "it has a decoration group");
    }

    void derive(Id value, Id from) { track(value, array_of_.at(from)); }

    void derive_pointer(Id value, Id from) {
        if (is_private_pointer(index_.type_of(value))) {
            derive(value, from);
        } else {
            refuse(from, "its address is cast to something that is no private pointer");
        }
    }

    void refuse(Id value, std::string reason) {
        std::string& obstacle = obstacles_[array_of_.at(value)];
        if (obstacle.empty()) obstacle = std::move(reason);
    }

    std::size_t root(std::size_t array) {
        while (parents_[array] != array) array = parents_[array] = parents_[parents_[array]];
        return array;
    }

    void follow(Id value) {
        const Word kind = index_.definition(value).opcode();
        auto use = std::lower_bound(uses_.begin(), uses_.end(), Use{value, 0, 0});
        for (; use != uses_.end() && use->value == value; ++use) {
            const Instruction user = index_.at(use->offset);
            if (kind == spv::OpFunction) {
                derive_pointer(user[2], value);
            } else if (kind != spv::OpConvertPtrToU) {
                follow_pointer(value, user, use->position);
            } else if (!is_comparison(user)) {
                refuse(value, "its address is used as a number");
            }
        }
    }

    void follow_pointer(Id pointer, const Instruction& user, Word position) {
        switch (user.opcode()) {
            case spv::OpBitcast:
            case spv::OpCopyObject:
            case spv::OpGenericCastToPtr:
            case spv::OpPhi:
            case spv::OpPtrCastToGeneric:
            case spv::OpSelect:
                derive_pointer(user[2], pointer);
                break;
            case spv::OpConvertPtrToU:  // how compilers compare pointers before SPIR-V 1.4
                derive(user[2], pointer);
                if (index_.layout(user[1]).value_or(Layout{}).size != index_.pointer_bytes) {
                    refuse(pointer, "its address is used as a number");
                }
                break;
            case spv::OpFunctionCall:
                follow_argument(pointer, *index_.function(user[3]), position - 4);
                break;
            case spv::OpReturnValue:
                derive(index_.function_around(user.offset())->id, pointer);
                break;
            case spv::OpGenericCastToPtrExplicit:
            case spv::OpGenericPtrMemSemantics:
                refuse(pointer, "the kernel asks which memory it is in");
                break;
            case spv::OpLifetimeStart:
            case spv::OpLifetimeStop:
            case spv::OpPtrEqual:
            case spv::OpPtrNotEqual:
                break;
            default:
                follow_access(pointer, user, position);
        }
    }

    void follow_access(Id pointer, const Instruction& user, Word position) {
        if (is_access_chain(user.opcode())) {
            derive_pointer(user[2], pointer);
            if (position != 3 || !decode_chain(index_, user)) {
                refuse(pointer, "it is indexed through a type of unknown size");
            }
        } else if (user.opcode() == spv::OpStore && position == 2) {
            refuse(pointer, "its address is stored in memory");
        } else if (user.opcode() == spv::OpCopyMemory && !decode_copy(index_, user).bytes) {
            refuse(pointer, "it is copied as a type of unknown size");
        } else if (!copies_memory(user) && pointer_position(index_, user) == 0) {
            refuse(pointer,
                   is_extended(user)
                       ? fmt::format("its address goes to extended instruction {}", user[4])
                       : fmt::format("its address goes to SPIR-V instruction {}", user.opcode()));
        }
    }

    void follow_argument(Id pointer, const Function& callee, Word number) {
        const Attributes& said = index_.attributes(callee.id);
        if (!callee.has_body) {
            refuse(pointer, fmt::format("its address goes to the imported function {}",
                                        shorten(said.linkage_name)));
        } else if (said.entry_point || number >= callee.parameters.size()) {
            refuse(pointer, "its address goes to a kernel");
        } else if (index_.attributes(callee.parameters[number]).by_value) {
            refuse(pointer, "it is passed by value");
        } else {
            derive_pointer(callee.parameters[number], pointer);
        }
    }

    // Where several values flow into one, either all derive from arrays or none does.
    void check_sources(const Function& function, const Instruction& instruction) {
        const Word opcode = instruction.opcode();
        if (opcode == spv::OpPhi) {
            for (Word at = 3; at < instruction.size(); at += 2) {
                check_source(instruction[2], instruction[at]);
            }
        } else if (opcode == spv::OpSelect) {
            check_source(instruction[2], instruction[4]);
            check_source(instruction[2], instruction[5]);
        } else if (opcode == spv::OpReturnValue) {
            check_source(function.id, instruction[1]);
        } else if (opcode == spv::OpFunctionCall) {
            const std::vector<Id>& parameters = index_.function(instruction[3])->parameters;
            for (Word at = 0; at < parameters.size(); ++at) {
                check_source(parameters[at], instruction[4 + at]);
            }
        } else if (is_comparison(instruction)) {
            check_comparison(instruction[3], instruction[4]);
        }
    }

    void check_source(Id merged, Id source) {
        if (!array_of_.contains(merged) || array_of_.contains(source)) return;
        if (index_.definition(source).opcode() == spv::OpUndef) return;
        refuse(merged, "a pointer to it may also point elsewhere");
    }

    void check_comparison(Id left, Id right) {
        const bool has_left = array_of_.contains(left);
        if (has_left != array_of_.contains(right)) {
            refuse(has_left ? left : right, "its address is compared with another pointer");
        } else if (has_left) {
            derive(left, right);
        }
    }

    PointerFlow group_into_families() {
        PointerFlow flow{.arrays = std::move(arrays_)};
        std::map<std::size_t, std::size_t> family_of_root;
        for (std::size_t number = 0; number < flow.arrays.size(); ++number) {
            const auto found = family_of_root.emplace(root(number), flow.families.size());
            if (found.second) flow.families.emplace_back();
            flow.arrays[number].family = found.first->second;
            Family& family = flow.families[found.first->second];
            family.arrays.push_back(number);
            if (family.obstacle.empty()) family.obstacle = obstacles_[number];
        }
        for (auto& value : array_of_) value.second = flow.arrays[value.second].family;
        flow.family_of = std::move(array_of_);
        return flow;
    }

    const Index& index_;
    std::map<Id, Word> alignments_;
    std::vector<Use> uses_;
    std::vector<Id> pending_;
    std::map<Id, std::size_t> array_of_;
    std::vector<Array> arrays_;
    std::vector<std::size_t> parents_;  // a union-find forest over the arrays
    std::vector<std::string> obstacles_;
};

}  // namespace

PointerFlow trace_pointers(const Index& index) {
    const bool recursive = has_recursion(index);
    PointerFlow flow = Tracer(index).run();
    if (recursive) {
        for (Family& family : flow.families) family.obstacle = "the kernel is recursive";
    }
    return flow;
}

}  // namespace zeshim::spirv::slm
