#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace zeshim::fake {

// The type of a kernel argument, with OpenCL C's layout.
struct Type {
    enum Kind : std::uint8_t {
        buffer,
        local,
        image,
        sampler,
        integer,
        real,
        vector,
        array,
        record,
        packed_record,
        opaque
    };

    Kind kind = buffer;
    std::uint32_t count = 0;  // a scalar's bytes, or the elements of a vector or array
    std::vector<Type> members;

    bool is_value() const { return kind >= integer; }

    std::uint32_t alignment() const {
        if (kind == packed_record) return 1;
        if (kind != record && kind != array) return size();
        std::uint32_t widest = 1;
        for (const Type& member : members) widest = std::max(widest, member.alignment());
        return widest;
    }

    std::uint32_t size() const {
        if (kind == integer || kind == real) return count;
        if (kind == vector) return (count == 3 ? 4 : count) * members[0].size();
        if (kind == array) return count * members[0].size();
        if (kind != record && kind != packed_record) return sizeof(void*);
        std::uint32_t end = 0;
        for (const Type& member : members) {
            end = round_up(end, kind == record ? member.alignment() : 1) + member.size();
        }
        return round_up(end, alignment());
    }

    static std::uint32_t round_up(std::uint32_t value, std::uint32_t step) {
        return (value + step - 1) / step * step;
    }
};

}  // namespace zeshim::fake
