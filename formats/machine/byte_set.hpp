#pragma once

#include <algorithm>
#include <vector>

#include "formats/machine/operands.hpp"

namespace zeshim::machine {

// One bit for each byte of the register file, or of scratch space.
class ByteSet {
public:
    explicit ByteSet(std::uint32_t bytes) : words_(bytes / 64 + 1) {}

    bool has(std::uint32_t byte) const {
        return byte / 64 < words_.size() && (words_[byte / 64] >> (byte % 64) & 1) != 0;
    }

    bool has_any(Span span) const {
        std::uint64_t found = 0;
        for_words(span,
                  [&](std::size_t word, std::uint64_t mask) { found |= words_[word] & mask; });
        return found != 0;
    }
    void add(Span span) {
        for_words(span, [&](std::size_t word, std::uint64_t mask) { words_[word] |= mask; });
    }
    void remove(Span span) {
        for_words(span, [&](std::size_t word, std::uint64_t mask) { words_[word] &= ~mask; });
    }
    void add_except(Span span, const ByteSet& left_out) {
        for_words(span, [&](std::size_t word, std::uint64_t mask) {
            words_[word] |= mask & ~left_out.words_[word];
        });
    }
    // Returns true if the set has gained a byte.
    bool add(const ByteSet& other) {
        std::uint64_t news = 0;
        for (std::size_t i = 0; i < words_.size(); ++i) {
            news |= other.words_[i] & ~words_[i];
            words_[i] |= other.words_[i];
        }
        return news != 0;
    }
    void remove(const ByteSet& other) {
        for (std::size_t i = 0; i < words_.size(); ++i) words_[i] &= ~other.words_[i];
    }
    // Counts the registers that have a byte in the set. `register_bytes` is 32 or 64.
    std::uint32_t registers(std::uint32_t register_bytes) const {
        std::uint32_t count = 0;
        for (const std::uint64_t word : words_) {
            count +=
                register_bytes == 64 ? int{word != 0} : int{word >> 32 != 0} + int{word << 32 != 0};
        }
        return count;
    }

private:
    template <typename Visit>
    void for_words(Span span, Visit visit) const {
        const std::size_t end = std::min<std::size_t>(span.first + span.size, words_.size() * 64);
        for (std::size_t byte = span.first; byte < end; byte += 64 - byte % 64) {
            const std::size_t count = std::min(end - byte, 64 - byte % 64);
            visit(byte / 64, ~std::uint64_t{0} >> (64 - count) << (byte % 64));
        }
    }

    std::vector<std::uint64_t> words_;
};

}  // namespace zeshim::machine
