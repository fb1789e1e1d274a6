#include <spirv/unified1/spirv.hpp>

#include "tests/cpu_driver/cpu_driver.hpp"

namespace zeshim::fake {
namespace {

using ModuleWords = std::vector<std::uint32_t>;

constexpr std::size_t header_words = 5;
constexpr std::size_t bound_word = 3;

// Turns variables into constant pointers, which keep their ids.
class Placer {
public:
    Placer(Module& module, const ModuleWords& code)
        : out_(code.begin(), code.begin() + header_words) {
        for (const Variable& variable : module.program.variables) {
            if (variable.is_constant) continue;
            addresses_[variable.id] = reinterpret_cast<std::uintptr_t>(module.address_of(variable));
        }
    }

    void read(spv::Op opcode, ModuleWords operands) {
        if (opcode == spv::OpTypeInt && operands[1] == 64) address_type_ = operands[0];
        if (opcode == spv::OpEntryPoint) drop_from_interface(operands);
        if ((opcode == spv::OpName || opcode == spv::OpDecorate) && is_placed(operands[0])) return;
        if (opcode != spv::OpVariable || !is_placed(operands[1])) return write(opcode, operands);

        require(address_type_ != 0, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
        const std::uint64_t address = addresses_[operands[1]];
        const std::uint32_t number = out_[bound_word]++;
        write(spv::OpConstant, {address_type_, number, static_cast<std::uint32_t>(address),
                                static_cast<std::uint32_t>(address >> 32)});
        write(spv::OpSpecConstantOp, {operands[0], operands[1], spv::OpConvertUToPtr, number});
    }

    Bytes code() const {
        const auto* first = reinterpret_cast<const std::uint8_t*>(out_.data());
        return {first, first + out_.size() * sizeof(std::uint32_t)};
    }

private:
    bool is_placed(std::uint32_t id) const { return addresses_.contains(id); }

    void drop_from_interface(ModuleWords& operands) const {
        const auto ends_name = [](std::uint32_t word) { return word >> 24 == 0; };
        const auto interface = std::find_if(operands.begin() + 2, operands.end(), ends_name) + 1;
        operands.erase(std::remove_if(interface, operands.end(),
                                      [&](std::uint32_t id) { return is_placed(id); }),
                       operands.end());
    }

    void write(spv::Op opcode, const ModuleWords& operands) {
        out_.push_back(static_cast<std::uint32_t>(operands.size() + 1) << spv::WordCountShift |
                       opcode);
        out_.insert(out_.end(), operands.begin(), operands.end());
    }

    std::map<std::uint32_t, std::uint64_t> addresses_;
    std::uint32_t address_type_ = 0;
    ModuleWords out_;
};

}  // namespace

Bytes with_placed_variables(Module& module) {
    require(module.source.inputs.size() == 1, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
    const Bytes& input = module.source.inputs.front();
    ModuleWords code(input.size() / sizeof(std::uint32_t));
    std::memcpy(code.data(), input.data(), input.size());
    Placer placer(module, code);
    for (auto at = code.begin() + header_words; at != code.end();
         at += *at >> spv::WordCountShift) {
        placer.read(static_cast<spv::Op>(*at & spv::OpCodeMask),
                    {at + 1, at + (*at >> spv::WordCountShift)});
    }
    return placer.code();
}

}  // namespace zeshim::fake
