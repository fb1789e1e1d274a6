// Compiled for its device code; the program itself is never run.
#include <array>
#include <sycl/ext/intel/experimental/grf_size_properties.hpp>
#include <sycl/sycl.hpp>

namespace experimental = sycl::ext::oneapi::experimental;
namespace intel = sycl::ext::intel::experimental;
using Item = sycl::nd_item<3>;

class Tiles;
class Counts;
class Specialised;
class Pinned;
class Automatic;
class Shuffles;
class Waits;
class Retries;
class Reduces;
class ReducesInStep;

experimental::device_global<unsigned> counter;
constexpr sycl::specialization_id<short> factor{3};

struct Cell {
    char tag;
    double weight;
    sycl::uint4 bits;
};

[[gnu::noinline]] unsigned fold(const unsigned* first, const unsigned* last) {
    unsigned sum = 0;
    for (; first != last; ++first) sum = sum * 31 + *first;
    return sum;
}

void tiles(unsigned* out, const unsigned* in, int rounds, Item item) {
    const std::size_t id = item.get_global_linear_id();
    unsigned zeroed[40] = {};
    unsigned table[8] = {1, 5, 2, 7, 3, 0, 4, 6};
    std::array<std::array<unsigned, 4>, 12> grid;
    Cell cells[4];
    for (int i = 0; i < 48; ++i) grid[i / 4][i % 4] = in[id + i];
    for (int i = 0; i < 4; ++i) cells[i] = {char(id + i), double(i), sycl::uint4(in[id * 2 + i])};
    unsigned sum = in[id];
    for (int round = 0; round < rounds; ++round) {
        table[sum % 8] += round;
        zeroed[(sum >> 3) % 40] += grid[table[round % 8] % 12][sum % 4];
        grid[sum % 12] = grid[(sum >> 8) % 12];
        cells[sum % 4] = cells[round % 4];
        sycl::group_barrier(item.get_group());
        const Cell& cell = cells[(sum >> 5) % 4];
        sum = sum * 7 + fold(zeroed, zeroed + 20 + sum % 20) + cell.tag + cell.bits[2] +
              unsigned(cell.weight);
    }
    out[id] = sum + fold(grid[sum % 12].data(), grid[sum % 12].data() + 4);
}

template <const auto& property>
struct WithRegisters {
    unsigned* out;

    void operator()(Item) const { *out = 1; }
    auto get(experimental::properties_tag) const { return experimental::properties{property}; }
};

template <typename Value>
using Atomic = sycl::atomic_ref<Value, sycl::memory_order::relaxed, sycl::memory_scope::device>;

template <typename Name, bool has_barriers>
void reduce(sycl::queue& queue, const sycl::nd_range<3>& range, unsigned* out) {
    queue.submit([&](sycl::handler& handler) {
        const sycl::local_accessor<unsigned> part(64, handler);
        handler.parallel_for<Name>(range, [=](Item item) {
            const std::size_t id = item.get_local_linear_id();
            part[id] = out[id];
            sycl::group_barrier(item.get_group());
            for (std::size_t step = 32; step > 0; step /= 2) {
                if (id < step) part[id] += part[id + step];
                if (has_barriers) sycl::group_barrier(item.get_group());
            }
            out[id] = part[0];
        });
    });
}

int main(int argc, char**) {
    sycl::queue queue;
    unsigned* out = sycl::malloc_device<unsigned>(4096, queue);
    const unsigned* in = sycl::malloc_device<unsigned>(4096, queue);
    const int rounds = argc;
    const sycl::nd_range<3> range({4, 4, 4}, {4, 4, 4});
    queue.parallel_for<Tiles>(range,
                              [out, in, rounds](Item item) { tiles(out, in, rounds, item); });
    queue.parallel_for<Counts>(range, [out](Item) { *out = ++counter.get(); });
    queue.parallel_for<Pinned>(range, WithRegisters<intel::grf_size<256>>{out});
    queue.parallel_for<Automatic>(range, WithRegisters<intel::grf_size_automatic>{out});
    queue.parallel_for<Shuffles>(
        range, [out](Item item) { *out = sycl::shift_group_left(item.get_sub_group(), out[1]); });
    queue.parallel_for<Waits>(range, [out](Item item) {
        Atomic<unsigned>(*out) += 1;
        while (Atomic<unsigned>(*out).load() < item.get_global_range().size()) {
        }
    });
    queue.parallel_for<Retries>(range, [out, rounds](Item) {
        for (int round = 0; round < rounds; ++round) {
            const Atomic<unsigned> product(out[round]);
            for (unsigned seen = product; !product.compare_exchange_weak(seen, seen * 3);) {
            }
        }
    });
    reduce<Reduces, true>(queue, range, out);
    reduce<ReducesInStep, false>(queue, range, out);
    queue.submit([&](sycl::handler& handler) {
        handler.parallel_for<Specialised>(range, [out](Item, sycl::kernel_handler kernel) {
            *out = kernel.get_specialization_constant<factor>();
        });
    });
}
