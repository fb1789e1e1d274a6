#include "tests/fake_driver/compiler.hpp"

#include <cstring>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <sstream>

namespace zeshim::fake {
namespace {

using Words = std::span<const std::uint32_t>;

constexpr std::array<std::uint32_t, 2> decorations_of_host_access{6147, 6188};
constexpr std::uint32_t mode_maximum_registers = 6461;

[[noreturn]] void reject(const std::string& why) {
    throw Refusal{ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "error: " + why};
}

std::string string_in(Words words) {
    const char* chars = reinterpret_cast<const char*>(words.data());
    return {chars, strnlen(chars, words.size_bytes())};
}

class SpirvReader {
public:
    explicit SpirvReader(Program& program) : program_(program) {}

    void read(std::uint32_t opcode, Words operands) {
        switch (opcode) {
            case spv::OpEntryPoint:
                kernels_[operands[1]].name = string_in(operands.subspan(2));
                break;
            case spv::OpExecutionMode:
                read_mode(operands);
                break;
            case spv::OpDecorate:
            case spv::OpDecorateString:
                read_decoration(operands);
                break;
            case spv::OpConstant:
                values_[operands[1]] = operands[2];
                break;
            case spv::OpSpecConstant:
                program_.constant_sizes[spec_ids_[operands[1]]] = type(operands[0]).size();
                break;
            case spv::OpVariable:
                read_variable(operands);
                break;
            case spv::OpFunction:
                read_function(operands[1]);
                break;
            case spv::OpFunctionParameter:
                if (current_ != nullptr) current_->arguments.push_back(argument(operands[0]));
                break;
            case spv::OpFunctionCall:
                called_.insert(operands[2]);
                break;
            default:
                read_type(opcode, operands);
        }
    }

    void finish() {
        for (const std::uint32_t callee : called_) {
            if (!functions_.contains(callee)) reject("call of an undefined function");
        }
        for (auto& [id, kernel] : kernels_) {
            if (!functions_.contains(id)) reject("entry point without a function");
            kernel.local_bytes = local_bytes_;
            program_.kernels.push_back(kernel);
        }
    }

private:
    struct Pointer {
        std::uint32_t storage;
        std::uint32_t pointee;
    };

    void read_mode(Words operands) {
        if (!kernels_.contains(operands[0])) reject("execution mode without an entry point");
        Code& kernel = kernels_[operands[0]];
        if (operands[1] == spv::ExecutionModeLocalSize) {
            kernel.required_group = {operands[2], operands[3], operands[4]};
        }
        if (operands[1] == spv::ExecutionModeSubgroupSize) kernel.required_simd = operands[2];
        if (operands[1] == mode_maximum_registers) kernel.pinned_registers = operands[2];
    }

    void read_decoration(Words operands) {
        const std::uint32_t target = operands[0];
        if (operands[1] == spv::DecorationSpecId) spec_ids_[target] = operands[2];
        if (operands[1] == spv::DecorationCPacked) packed_.insert(target);
        if (operands[1] == spv::DecorationConstant) constants_.insert(target);
        if (std::ranges::count(decorations_of_host_access, operands[1]) != 0) {
            host_names_[target] = string_in(operands.subspan(3));
        }
        if (operands[1] == spv::DecorationLinkageAttributes) {
            linkage_[target] = {string_in(operands.subspan(2)), operands.back()};
        }
        if (operands[1] == spv::DecorationUserSemantic && kernels_.contains(target)) {
            const std::string note = string_in(operands.subspan(2));
            if (note == "num-thread-per-eu 8") kernels_[target].pinned_registers = 128;
            if (note == "num-thread-per-eu 4") kernels_[target].pinned_registers = 256;
        }
    }

    void read_variable(Words operands) {
        if (operands[2] == spv::StorageClassWorkgroup) {
            local_bytes_ += type(pointers_[operands[0]].pointee).size();
        } else if (operands[2] == spv::StorageClassCrossWorkgroup) {
            const std::uint32_t id = operands[1];
            const auto& [name, linkage] = linkage_[id];
            if (name.empty() || name.starts_with("__spirv_")) return;
            program_.variables.push_back(
                {id, name, host_names_[id], type(pointers_[operands[0]].pointee).size(),
                 constants_.contains(id), linkage == spv::LinkageTypeImport});
        }
    }

    void read_function(std::uint32_t id) {
        functions_.insert(id);
        current_ = kernels_.contains(id) ? &kernels_[id] : nullptr;
        if (const auto link = linkage_.find(id); link != linkage_.end()) {
            const bool imported = link->second.second == spv::LinkageTypeImport;
            // Those with an underscore are the compiler's own.
            if (imported && link->second.first.starts_with('_')) return;
            (imported ? program_.imports : program_.exports).insert(link->second.first);
        }
    }

    void read_type(std::uint32_t opcode, Words operands) {
        switch (opcode) {
            case spv::OpTypeInt:
                types_[operands[0]] = {Type::integer, operands[1] / 8};
                break;
            case spv::OpTypeFloat:
                types_[operands[0]] = {Type::real, operands[1] / 8};
                break;
            case spv::OpTypeVector:
                types_[operands[0]] = {Type::vector, operands[2], {type(operands[1])}};
                break;
            case spv::OpTypeArray:
                types_[operands[0]] = {Type::array, values_[operands[2]], {type(operands[1])}};
                break;
            case spv::OpTypeStruct: {
                Type record{packed_.contains(operands[0]) ? Type::packed_record : Type::record};
                for (const std::uint32_t id : operands.subspan(1))
                    record.members.push_back(type(id));
                types_[operands[0]] = record;
                break;
            }
            case spv::OpTypeImage:
                types_[operands[0]] = {Type::image};
                break;
            case spv::OpTypeSampler:
                types_[operands[0]] = {Type::sampler};
                break;
            case spv::OpTypePointer:
                pointers_[operands[0]] = {operands[1], operands[2]};
                types_[operands[0]] = {operands[1] == spv::StorageClassWorkgroup ? Type::local
                                                                                 : Type::buffer};
                break;
            default:
                break;
        }
    }

    Type type(std::uint32_t id) const {
        const auto found = types_.find(id);
        return found == types_.end() ? Type{Type::opaque} : found->second;
    }

    Type argument(std::uint32_t id) const {
        const auto pointer = pointers_.find(id);
        const bool by_value =
            pointer != pointers_.end() && pointer->second.storage == spv::StorageClassFunction;
        return type(by_value ? pointer->second.pointee : id);
    }

    Program& program_;
    std::map<std::uint32_t, Code> kernels_;
    std::map<std::uint32_t, Type> types_;
    std::map<std::uint32_t, Pointer> pointers_;
    std::map<std::uint32_t, std::uint32_t> values_;
    std::map<std::uint32_t, std::uint32_t> spec_ids_;
    std::map<std::uint32_t, std::pair<std::string, std::uint32_t>> linkage_;
    std::map<std::uint32_t, std::string> host_names_;
    std::set<std::uint32_t> constants_;
    std::set<std::uint32_t> packed_;
    std::set<std::uint32_t> functions_;
    std::set<std::uint32_t> called_;
    std::uint32_t local_bytes_ = 0;
    Code* current_ = nullptr;
};

struct Options {
    std::uint32_t registers = 0;
    std::vector<std::string> large_kernels;
    std::vector<std::string> regular_kernels;
};

std::string without_prefix(const std::string& option) {
    for (const std::string_view prefix :
         {"-ze-intel-", "-ze-opt-", "-cl-intel-", "-ze-", "-cl-", "-"}) {
        if (option.starts_with(prefix)) return option.substr(prefix.size());
    }
    return {};
}

// Unknown options are accepted in silence, as the real compiler does.
Options parse_options(std::string flags) {
    const bool vector_backend = flags.find("-vc-codegen") != std::string::npos;
    std::ranges::replace(flags, '=', ' ');
    std::istringstream words(flags);
    Options options;
    bool sized = false;
    bool large_or_auto = false;
    for (std::string word; words >> word;) {
        const std::string option = without_prefix(word);
        if (vector_backend) {
            if (option == "doubleGRF" || option == "double-GRF") options.registers = 256;
        } else if (option == "large-register-file" || option == "256-GRF-per-thread") {
            options.registers = 256;
            large_or_auto = true;
        } else if (option == "enable-auto-large-GRF-mode") {
            large_or_auto = true;
        } else if (option == "128-GRF-per-thread" || option == "512-GRF-per-thread") {
            options.registers = std::stoul(option);
        } else if (option == "exp-register-file-size" || option == "register-file-size") {
            words >> options.registers;
            sized = true;
        } else if (option == "large-grf-kernel") {
            words >> options.large_kernels.emplace_back();
        } else if (option == "regular-grf-kernel") {
            words >> options.regular_kernels.emplace_back();
        } else if (option == "rejected-option") {
            reject("unrecognised option " + word);
        }
    }
    if (sized && large_or_auto) reject("conflicting register file options");
    return options;
}

std::uint32_t registers_for(const Code& kernel, const Options& options, const Script& script) {
    const auto in_name = [&](const std::string& part) {
        return kernel.name.find(part) != std::string::npos;
    };
    std::uint32_t wanted = options.registers;
    if (kernel.pinned_registers != 0) wanted = kernel.pinned_registers;
    if (std::ranges::any_of(options.large_kernels, in_name)) wanted = 256;
    if (std::ranges::any_of(options.regular_kernels, in_name)) wanted = 128;
    return std::ranges::count(script.register_sizes, wanted) != 0 ? wanted
                                                                  : script.default_registers;
}

Variant variant_for(const Code& kernel, const Script& script, std::string_view flags) {
    Variant chosen;
    for (const auto& [name, variants] : script.kernels) {
        const bool is_named = name.starts_with('*')
                                  ? kernel.name.find(name.substr(1)) != std::string::npos
                                  : kernel.name == name;
        if (!is_named) continue;
        for (const Variant& variant : variants) {
            if ((variant.registers == 0 || variant.registers == kernel.registers) &&
                (variant.required_simd == 0 || variant.required_simd == kernel.required_simd) &&
                (!variant.with_local_memory || kernel.local_bytes != 0) &&
                flags.find(variant.with_flag) != flags.npos) {
                chosen = variant;
            }
        }
    }
    if (kernel.required_simd != 0) chosen.simd = kernel.required_simd;
    return chosen;
}

}  // namespace

void read_spirv(ByteView code, Program& program) {
    constexpr std::size_t header_words = 5;
    if (code.size() < 4 * header_words || code.size() % 4 != 0) reject("not SPIR-V");
    std::vector<std::uint32_t> words(code.size() / 4);
    std::memcpy(words.data(), code.data(), code.size());
    if (words[0] != spv::MagicNumber) reject("not SPIR-V");

    SpirvReader reader(program);
    for (Words rest = Words(words).subspan(header_words); !rest.empty();) {
        const std::size_t length = rest[0] >> spv::WordCountShift;
        if (length == 0 || length > rest.size()) reject("truncated instruction");
        reader.read(rest[0] & spv::OpCodeMask, rest.subspan(1, length - 1));
        rest = rest.subspan(length);
    }
    reader.finish();
}

void compile(Program& program, const std::string& flags, const Script& script) {
    const Options options = parse_options(flags);
    for (Code& kernel : program.kernels) {
        kernel.registers = registers_for(kernel, options, script);
        kernel.variant = variant_for(kernel, script, flags);
        if (kernel.variant.error != ZE_RESULT_SUCCESS) {
            const std::string usual = "error: " + kernel.name + " does not build with " +
                                      std::to_string(kernel.registers) + " registers";
            throw Refusal{kernel.variant.error,
                          kernel.variant.error_log.empty() ? usual : kernel.variant.error_log};
        }
    }
}

}  // namespace zeshim::fake
