#include "formats/native/patch_tokens.hpp"

#include <fmt/format.h>

#include <array>

#include "formats/native/arguments.hpp"
#include "formats/native/container.hpp"
#include "formats/native/scratch.hpp"

namespace zeshim::native {
namespace {

struct ProgramHeader {
    std::uint32_t magic;
    std::uint32_t version;
    std::uint32_t core_family;
    std::uint32_t pointer_bytes;
    std::uint32_t kernel_count;
    std::uint32_t stepping;
    std::uint32_t token_bytes;
};

struct KernelHeader {
    std::array<std::uint32_t, 3> checksum_and_hash;
    std::uint32_t name_bytes;
    std::uint32_t token_bytes;
    std::array<std::uint32_t, 4> heap_bytes;
    std::uint32_t unpadded_code_bytes;
};

struct TokenHeader {
    std::uint32_t type;
    std::uint32_t bytes;  // with this header
};

enum class Token : std::uint8_t {
    stateful_buffer_argument = 11,
    image_argument = 12,
    local_surface = 15,
    sampler_argument = 16,
    data_parameter = 17,
    scratch_first_slot = 18,
    execution_environment = 23,
    argument_info = 26,
    global_argument = 30,
    constant_argument = 31,
    private_memory = 38,
    constant_surface = 44,
    scratch_second_slot = 55,
};

std::uint32_t word(ByteView body, std::uint64_t index) {
    return read_at<std::uint32_t>(body, index * sizeof(std::uint32_t));
}

class KernelReader {
public:
    Kernel read(std::string_view name, ByteView tokens) {
        constexpr std::uint32_t last_type = 255;
        figures_.local_bytes = 0;
        const Hash description = Hash().add(tokens);
        while (!tokens.empty()) {
            const auto header = read_at<TokenHeader>(tokens, 0);
            // A size below the header's wraps round, and is refused with any other that is wrong.
            const ByteView body = slice(tokens, sizeof header, header.bytes - sizeof header);
            if (header.type <= last_type) read_token(static_cast<Token>(header.type), body);
            tokens = tokens.subspan(header.bytes);
        }
        scratch_.fill(figures_);
        return {std::string(name),
                figures_,
                arguments_.signature(false),
                scratch_.first_slot != 0,
                scratch_.global_bytes(figures_),
                addressing_,
                description,
                {},
                has_call_stack_};
    }

private:
    void read_token(Token token, ByteView body) {
        switch (token) {
            case Token::stateful_buffer_argument:
            case Token::global_argument:
            case Token::constant_argument:
                return arguments_.place(word(body, 0), ArgumentKind::buffer);
            case Token::image_argument:
                return arguments_.place(word(body, 0), ArgumentKind::image);
            case Token::sampler_argument:
                return arguments_.place(word(body, 0), ArgumentKind::sampler);
            case Token::data_parameter:
                return read_data_parameter(body);
            case Token::argument_info:
                return read_argument_info(body);
            case Token::execution_environment:
                figures_.simd = word(body, 3);
                addressing_.has_4gb_buffers = word(body, 19) != 0;
                figures_.registers = word(body, 20);
                // The oldest compilers end the token before this.
                has_call_stack_ = body.size() > 29 * sizeof(std::uint32_t) && word(body, 29) != 0;
                break;
            case Token::local_surface:
                figures_.local_bytes = word(body, 1);
                break;
            case Token::constant_surface:
                addressing_.has_constant_base = true;
                break;
            case Token::scratch_first_slot:
                scratch_.first_slot = word(body, 1);
                break;
            case Token::scratch_second_slot:
                scratch_.second_slot = word(body, 1);
                break;
            case Token::private_memory:
                scratch_.global = word(body, 3);
                scratch_.global_is_per_item = word(body, 4) != 0;
                break;
        }
    }

    // Type, argument, offset in the payload, size, offset in the argument.
    void read_data_parameter(ByteView body) {
        constexpr std::uint32_t by_value = 1;
        constexpr std::uint32_t local_pointer = 8;
        const std::uint32_t type = word(body, 0);
        if (type == by_value) arguments_.place_bytes(word(body, 1), word(body, 4), word(body, 3));
        if (type == local_pointer) arguments_.place(word(body, 1), ArgumentKind::local);
    }

    // The argument, five lengths, then the texts: address space, access, name, type, qualifiers.
    void read_argument_info(ByteView body) {
        constexpr std::uint64_t texts = 6 * sizeof(std::uint32_t);
        const std::uint64_t type = texts + word(body, 1) + word(body, 2) + word(body, 3);
        arguments_.declare(word(body, 0), padded_text(slice(body, texts, word(body, 1))),
                           padded_text(slice(body, type, word(body, 4))));
    }

    Figures figures_;
    Scratch scratch_;
    Addressing addressing_;
    bool has_call_stack_ = false;
    ArgumentEvidence arguments_;
};

struct KernelParts {
    std::string_view name;
    ByteView code;
    ByteView tokens;
};

std::vector<KernelParts> kernel_parts(ByteView program) {
    if (!is_patch_tokens(program)) throw FormatError("the device binary is in an unknown format");
    const auto header = read_at<ProgramHeader>(program, 0);
    std::uint64_t offset = sizeof header + header.token_bytes;
    std::vector<KernelParts> kernels;
    for (std::uint32_t index = 0; index < header.kernel_count; ++index) {
        const auto kernel = read_at<KernelHeader>(program, offset);
        const ByteView name = slice(program, offset + sizeof kernel, kernel.name_bytes);
        offset += sizeof kernel + kernel.name_bytes;
        const ByteView code = slice(program, offset, kernel.heap_bytes[0]);
        for (const std::uint32_t bytes : kernel.heap_bytes) offset += bytes;
        kernels.push_back({padded_text(name), code, slice(program, offset, kernel.token_bytes)});
        offset += kernel.token_bytes;
    }
    return kernels;
}

}  // namespace

bool is_patch_tokens(ByteView program) { return as_text(program).starts_with("CTNI"); }

std::vector<Kernel> read_patch_tokens(ByteView program) {
    std::vector<Kernel> kernels;
    for (const KernelParts& parts : kernel_parts(program)) {
        kernels.push_back(KernelReader().read(parts.name, parts.tokens));
        kernels.back().format =
            fmt::format("patch tokens {}", read_at<ProgramHeader>(program, 0).version);
    }
    return kernels;
}

ByteView program_tokens(ByteView program) {
    return slice(program, sizeof(ProgramHeader), read_at<ProgramHeader>(program, 0).token_bytes);
}

std::optional<MachineCode> patch_token_code(ByteView program, std::string_view kernel) {
    for (const KernelParts& parts : kernel_parts(program)) {
        if (parts.name != kernel) continue;
        return MachineCode{read_at<ProgramHeader>(program, 0).core_family,
                           {parts.code.begin(), parts.code.end()}};
    }
    return std::nullopt;
}

}  // namespace zeshim::native
