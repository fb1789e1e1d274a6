#include "formats/machine/operands.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <clocale>
#include <cstdlib>
#include <memory>

namespace zeshim::machine {
namespace {

// Takes a number off the front.
std::optional<std::uint32_t> take_number(std::string_view& rest) {
    const bool is_hex = rest.starts_with("0x");
    if (is_hex) rest.remove_prefix(2);
    std::uint16_t number = 0;
    const auto [end, error] =
        std::from_chars(rest.data(), rest.data() + rest.size(), number, is_hex ? 16 : 10);
    if (error != std::errc{}) return std::nullopt;
    rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    return number;
}

std::optional<std::uint32_t> number_after(std::string_view text, std::string_view mark) {
    const std::size_t found = text.find(mark);
    if (found == text.npos) return std::nullopt;
    text.remove_prefix(found + mark.size());
    return take_number(text);
}

// Reads the start of "0x10000:ud", "-64:w" or "+0x40]". The compiler moves some numbers as floats.
std::optional<std::int32_t> signed_number(std::string_view text) {
    if (text.ends_with(":f") && !text.starts_with("0x")) {
        // The from_chars for floats needs libm, and the application's locale may have a decimal
        // comma.
        const std::unique_ptr<std::remove_pointer_t<locale_t>, void (*)(locale_t)> plain(
            ::newlocale(LC_ALL_MASK, "C", nullptr), ::freelocale);
        const std::string digits(text);
        char* end = nullptr;
        const float real = ::strtof_l(digits.c_str(), &end, plain.get());
        return end == digits.c_str() ? std::nullopt
                                     : std::optional(std::bit_cast<std::int32_t>(real));
    }
    const bool is_negative = text.starts_with('-');
    if (is_negative || text.starts_with('+')) text.remove_prefix(1);
    const bool is_hex = text.starts_with("0x");
    if (is_hex) text.remove_prefix(2);
    std::uint32_t number = 0;
    if (std::from_chars(text.begin(), text.end(), number, is_hex ? 16 : 10).ec != std::errc{})
        return std::nullopt;
    return static_cast<std::int32_t>(is_negative ? 0 - number : number);
}

std::string_view take_word(std::string_view& rest) {
    rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
    const bool is_indirect = rest.substr(0, rest.find(' ')).find('[') != rest.npos;
    const std::string_view word = rest.substr(0, rest.find(' ', is_indirect ? rest.find(']') : 0));
    rest.remove_prefix(word.size());
    return word;
}

std::uint32_t type_bytes(std::string_view operand) {
    const std::string_view type = operand.substr(operand.rfind(':') + 1);
    if (type == "q" || type == "uq" || type == "df") return 8;
    if (type == "d" || type == "ud" || type == "f" || type == "tf32") return 4;
    if (type == "w" || type == "uw" || type == "hf" || type == "bf") return 2;
    return operand.find(':') == operand.npos ? 4 : 1;  // only a return address has no type
}

// In elements: rows of `width`, `vertical` apart, whose elements are `horizontal` apart.
struct Region {
    std::uint32_t vertical = 1;
    std::uint32_t width = 1;
    std::uint32_t horizontal = 0;
};

// <H>, <V;H> or <V;W,H>. With none the elements lie side by side.
Region region_of(std::string_view operand) {
    const std::optional<std::uint32_t> first = number_after(operand, "<");
    const std::optional<std::uint32_t> second = number_after(operand, ";");
    if (!first || !second) return {.vertical = first.value_or(1)};
    if (const auto third = number_after(operand, ","))
        return {*first, std::max(*second, 1U), *third};
    return {*first, *second == 0 ? 1 : std::max(*first / *second, 1U), *second};
}

void add_span(std::vector<Span>& spans, std::uint64_t first, std::uint64_t size) {
    if (size == 0 || first + size > max_register_file_bytes) return;
    if (!spans.empty() && spans.back().first + spans.back().size == first) {
        spans.back().size += static_cast<std::uint32_t>(size);
    } else if (spans.empty() || spans.back().first != first) {
        spans.push_back({static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(size)});
    }
}

class Parser {
public:
    Parser(std::string_view text, std::uint32_t register_bytes)
        : comment_(text.substr(std::min(text.find("//"), text.size()))),
          register_bytes_(register_bytes) {
        std::string_view rest = text.substr(0, std::min(text.find('{'), text.find("//")));
        opcode_ = take_word(rest);
        if (opcode_.starts_with('(')) {
            is_predicated_ = opcode_.find('f') != opcode_.npos;
            opcode_ = take_word(rest);
        }
        for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest)) {
            if (word.starts_with('(') && word.ends_with(')')) {
                lanes_ = std::min(number_after(word, "(").value_or(1), 32U);
            } else if (!word.starts_with('(') || word.find(")f") == word.npos) {
                words_.push_back(word);  // the others are conditions, as in "(lt)f0.0"
            }
        }
        operands_.flow = text.find("EOT") != text.npos ? Flow::end : flow();
    }

    Operands parse() && {
        operands_.writes_some_lanes = is_predicated_ && opcode_ != "sel";
        if (opcode_.starts_with("send")) {
            parse_send();
        } else if (opcode_.starts_with("dpas")) {
            parse_matrix_product();
        } else {
            parse_regions();
        }
        return std::move(operands_);
    }

private:
    Flow flow() const {
        if (opcode_.starts_with("call")) return Flow::call;
        if (opcode_ == "ret") return is_predicated_ ? Flow::onward : Flow::end;
        if (opcode_ == "join" || opcode_ == "endif") return Flow::onward;
        const bool has_label = !words_.empty() && words_.back().starts_with('L');
        if (!has_label) return Flow::onward;
        // After a goto the thread goes on with its other lanes.
        return opcode_ == "jmpi" && !is_predicated_ ? Flow::jump : Flow::branch;
    }

    // Where a general register operand starts.
    std::optional<std::uint64_t> start_of(std::size_t position) const {
        if (position >= words_.size()) return std::nullopt;
        std::string_view word = words_[position];
        word.remove_prefix(word.rfind(')') + 1);
        word.remove_prefix(std::min(word.find_first_not_of("-~"), word.size()));
        if (!word.starts_with('r')) return std::nullopt;
        word.remove_prefix(1);
        const std::optional<std::uint32_t> number = take_number(word);
        if (!number) return std::nullopt;
        const std::uint32_t element =
            word.starts_with('.') ? number_after(word, ".").value_or(0) : 0;
        return *number * register_bytes_ + element * type_bytes(word);
    }

    Span add_block(std::vector<Span>& spans, std::size_t position, std::uint32_t bytes) const {
        const std::optional<std::uint64_t> start = start_of(position);
        if (!start || *start + bytes > max_register_file_bytes) return {};
        add_span(spans, *start, bytes);
        return {static_cast<std::uint32_t>(*start), bytes};
    }

    // A source's length stands on the operand, or else in the comment, as in "wr:2+4, rd:1".
    Span add_source(std::size_t source) {
        if (source >= words_.size()) return {};
        const auto in_comment = number_after(comment_, source == 1 ? "wr:" : "+");
        const std::uint32_t registers =
            number_after(words_[source], ":").value_or(in_comment.value_or(1));
        return add_block(operands_.reads, source, registers * register_bytes_);
    }

    // The comment ends in the address, as in "[A-0x40]" or "[src0+0x10]".
    void parse_send() {
        std::uint32_t response = number_after(comment_, "rd:").value_or(1);
        if (comment_.find(" B;") != comment_.npos)
            response = (response + register_bytes_ - 1) / register_bytes_;
        Message& message = operands_.message.emplace();
        message.response = add_block(operands_.writes, 0, response * register_bytes_);
        message.address = add_source(1).first;
        message.data = add_source(2);
        const std::size_t sign = comment_.find_first_of("+-", comment_.rfind('['));
        if (sign != comment_.npos)
            message.displacement = signed_number(comment_.substr(sign)).value_or(0);
    }

    // One bit for each accumulator that an operand such as "acc2.0<1>:d" covers.
    std::uint32_t accumulators_of(std::string_view word) const {
        const std::optional<std::uint32_t> first = number_after(word, "acc");
        if (!first || *first >= 16) return 0;
        const bool is_double = lanes_ * type_bytes(word) > register_bytes_;
        return (is_double ? 3U : 1U) << *first;
    }

    // "dpas.DxR": R rows of results, and D double words along the sum.
    void parse_matrix_product() {
        if (words_.size() < 4) return;
        const std::uint32_t depth = std::min(number_after(opcode_, ".").value_or(8), 8U);
        const std::uint32_t rows = std::min(number_after(opcode_, "x").value_or(8), 8U);
        add_block(operands_.writes, 0, rows * lanes_ * type_bytes(words_[0]));
        add_block(operands_.reads, 1, rows * lanes_ * type_bytes(words_[1]));
        add_block(operands_.reads, 2, depth * lanes_ * 4);
        add_block(operands_.reads, 3, rows * depth * 4);
    }

    void parse_regions() {
        const bool has_result = opcode_ != "ret" && opcode_ != "jmpi" && !opcode_.starts_with("br");
        for (std::size_t position = 0; position < words_.size(); ++position) {
            const std::string_view word = words_[position];
            const bool is_result = has_result && position == 0;
            const std::uint32_t bytes = type_bytes(word);
            if (const auto start = start_of(position)) {
                const Region region = region_of(word);
                const std::uint32_t lanes = word.find(':') == word.npos ? 2 : lanes_;
                for (std::uint32_t lane = 0; lane < lanes; ++lane) {
                    const std::uint64_t element = lane / region.width * region.vertical +
                                                  lane % region.width * region.horizontal;
                    add_span(is_result ? operands_.writes : operands_.reads,
                             *start + element * bytes, bytes);
                }
            } else if (!is_result && word.find("r[") != word.npos) {
                operands_.indirect_read = {
                    number_after(word.substr(0, word.find(']')), ",").value_or(0), lanes_ * bytes};
            } else {
                (is_result ? operands_.accumulators_written : operands_.accumulators_read) |=
                    accumulators_of(word);
                operands_.reads_thread_number |= !is_result && word.starts_with("sr0.0<");
            }
        }
        operands_.is_move = opcode_ == "mov";
        if (lanes_ == 1 && (operands_.is_move || opcode_ == "add") && !words_.empty())
            operands_.constant = signed_number(words_.back());
        if (!words_.empty() && words_.front().starts_with("a0.0<")) {
            std::string_view last = words_.back();
            operands_.address = take_number(last);
        }
    }

    std::string_view comment_;
    std::uint32_t register_bytes_;
    std::string_view opcode_;
    bool is_predicated_ = false;
    std::uint32_t lanes_ = 1;
    std::vector<std::string_view> words_;
    Operands operands_;
};

}  // namespace

Operands read_operands(std::string_view text, std::uint32_t register_bytes) {
    return Parser(text, register_bytes).parse();
}

}  // namespace zeshim::machine
