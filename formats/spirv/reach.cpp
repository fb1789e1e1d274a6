#include "formats/spirv/reach.hpp"

#include <algorithm>

#include "base/made_once.hpp"
#include "formats/spirv/index.hpp"

namespace zeshim::spirv {
namespace {

// The module's users of each function and global value, and the spread of causes along them.
class CauseFinder {
public:
    CauseFinder(const Index& index, Reach::Sought sought)
        : index_(index), sought_(sought), causes_(index.functions.size()) {}

    std::vector<Word> run() {
        for (const Instruction& instruction : index_.globals()) read_global(instruction);
        for (const Function& function : index_.functions) read_function(function);
        std::sort(calls_.begin(), calls_.end());
        while (!pending_.empty()) {
            const std::size_t callee = pending_.back();
            pending_.pop_back();
            auto call = std::lower_bound(calls_.begin(), calls_.end(), Call{callee, 0});
            for (; call != calls_.end() && call->first == callee; ++call) {
                blame(call->second, causes_[callee]);
            }
        }
        return std::move(causes_);
    }

private:
    using Call = std::pair<std::size_t, std::size_t>;  // callee, caller

    // A variable can be reached through a constant cast of its address.
    void read_global(const Instruction& instruction) {
        if (instruction.result_type() == 0 || is_extended(instruction)) return;
        const Word cause =
            sought_(index_, instruction) ? instruction.offset() : cause_among_operands(instruction);
        if (cause != 0) global_causes_[instruction.result()] = cause;
    }

    Word cause_among_operands(const Instruction& instruction) const {
        Word cause = 0;
        if (global_causes_.empty()) return cause;
        instruction.for_each_id([&](Id id, Word) {
            const auto found = global_causes_.find(id);
            if (found != global_causes_.end()) cause = found->second;
        });
        return cause;
    }

    void read_function(const Function& function) {
        const std::size_t number = index_.number_of(function);
        for (const Instruction& instruction : index_.body(function)) {
            if (causes_[number] != 0) return;
            if (index_.is_debug_info(instruction)) continue;
            blame(number, cause_among_operands(instruction));
            if (sought_(index_, instruction)) blame(number, instruction.offset());
            if (instruction.opcode() != spv::OpFunctionCall) continue;
            if (const Function* callee = index_.function(instruction[3])) {
                calls_.emplace_back(index_.number_of(*callee), number);
            } else {
                blame(number, instruction.offset());
            }
        }
    }

    void blame(std::size_t function, Word cause) {
        if (cause == 0 || causes_[function] != 0) return;
        causes_[function] = cause;
        pending_.push_back(function);
    }

    const Index& index_;
    Reach::Sought sought_;
    std::vector<Word> causes_;
    std::map<Id, Word> global_causes_;
    std::vector<Call> calls_;
    std::vector<std::size_t> pending_;
};

}  // namespace

Instruction Reach::find(const Index& index, const Kernel& kernel, Sought sought) const {
    const Words& offsets = made_once(
        offsets_, [&] { return std::make_unique<Words>(CauseFinder(index, sought).run()); });
    const Word offset = offsets.at(index.number_of(index.entry_function(kernel)));
    return offset == 0 ? Instruction() : index.at(offset);
}

}  // namespace zeshim::spirv
