// SYCL programs that print a digest of each result. The arguments name those to run.
//
// Each launches its kernel several times with other arguments, so that one can change builds on the
// way. The class names tell the CPU driver how a kernel spills.

#include <cassert>
#include <cstdio>
#include <map>
#include <numeric>
#include <string>
#include <sycl/sycl.hpp>
#include <thread>
#include <vector>

using Word = std::uint32_t;
using Words = std::vector<Word>;
using Item = sycl::nd_item<1>;

constexpr std::size_t items = 2048;
constexpr Word rounds = 5;
constexpr sycl::specialization_id<Word> multiplier(1);
constexpr auto in_image = sycl::ext::oneapi::experimental::device_image_scope;
sycl::ext::oneapi::experimental::device_global<
    Word[items], decltype(sycl::ext::oneapi::experimental::properties(in_image))>
    history;
sycl::ext::oneapi::experimental::device_global<Word> bias;

inline Word mix(Word a, Word b) { return (a ^ (a >> 13)) * 2654435761U + b; }

// Memory that all kernels change, and whose content is the result.
class Data {
public:
    explicit Data(sycl::queue& queue)
        : queue_(queue), words_(sycl::malloc_device<Word>(items, queue)) {
        Words start(items);
        std::iota(start.begin(), start.end(), 1);
        queue.copy(start.data(), words_, items).wait();
    }
    Data(const Data&) = delete;
    Data& operator=(const Data&) = delete;
    ~Data() { sycl::free(words_, queue_); }

    Word* get() const { return words_; }
    Words read() const {
        Words words(items);
        queue_.copy(words_, words.data(), items).wait();
        return words;
    }

private:
    sycl::queue& queue_;
    Word* words_;
};

sycl::nd_range<1> in_groups_of(std::size_t size) { return {items, size}; }

struct HeavyStep {
    Word* data;
    Word round;
    void operator()(Item item) const {
        Word& word = data[item.get_global_id(0)];
        word = mix(word, round * item.get_local_range(0) + item.get_local_id(0));
    }
};

Words step_with_groups(sycl::queue& queue, const std::vector<std::size_t>& sizes, Word seed = 0) {
    const Data data(queue);
    for (const std::size_t size : sizes)
        queue.parallel_for(in_groups_of(size), HeavyStep{data.get(), ++seed});
    return data.read();
}

Words usm(sycl::queue& queue) {
    return step_with_groups(queue, std::vector<std::size_t>(rounds, 64));
}

Words groups(sycl::queue& queue) {
    return step_with_groups(queue, {64, 1024, 512, 1024, 1024, 16, 1024, 256});
}

Words threads(sycl::queue& queue) {
    std::vector<Words> results(4);
    std::vector<std::thread> all;
    for (Word number = 0; number < results.size(); ++number) {
        all.emplace_back([&, number] {
            sycl::queue own(queue.get_context(), queue.get_device(),
                            sycl::property::queue::in_order{});
            results[number] =
                step_with_groups(own, {64, 1024, 128, 1024, 32, 64, 1024, 64}, number * 100);
        });
    }
    for (std::thread& each : all) each.join();
    Words joined;
    for (const Words& result : results) joined.insert(joined.end(), result.begin(), result.end());
    return joined;
}

Words buffers(sycl::queue& queue) {
    Words words(items, 3);
    {
        sycl::buffer<Word> buffer(words.data(), items);
        for (Word round = 1; round <= rounds; ++round) {
            queue.submit([&](sycl::handler& handler) {
                // An offset, which reaches the kernel as an argument of its own.
                const sycl::accessor part(buffer, handler, sycl::range(items / 2), sycl::id(round));
                handler.parallel_for<class WideBuffer>(
                    sycl::nd_range<1>(items / 2, 64), [=](Item item) {
                        const std::size_t id = item.get_global_id(0);
                        part[id] = mix(part[id], id + round);
                    });
            });
        }
    }
    return words;
}

Words local_memory(sycl::queue& queue) {
    const Data data(queue);
    for (Word round = 1; round <= rounds; ++round) {
        const std::size_t size = 16 << round;
        queue.submit([&, words = data.get()](sycl::handler& handler) {
            const sycl::local_accessor<Word> first(size, handler);
            const sycl::local_accessor<Word> second(size, handler);
            handler.parallel_for<class HeavyLocal>(in_groups_of(size), [=](Item item) {
                const std::size_t own = item.get_local_id(0);
                first[own] = words[item.get_global_id(0)];
                second[own] = own * round;
                sycl::group_barrier(item.get_group());
                words[item.get_global_id(0)] = mix(first[size - 1 - own], second[(own + 1) % size]);
            });
        });
    }
    return data.read();
}

Words arrays(sycl::queue& queue) {
    const Data data(queue);
    for (Word round = 1; round <= rounds; ++round) {
        queue.parallel_for<class ArrayOfItsOwn>(in_groups_of(round == 4 ? 256 : 64),
                                                [=, words = data.get()](Item item) {
                                                    Word& word = words[item.get_global_id(0)];
                                                    Word table[24];
                                                    for (Word i = 0; i < 24; ++i)
                                                        table[i] = mix(word, i);
                                                    for (Word i = 0; i < round; ++i)
                                                        table[table[i] % 24] += round;
                                                    word = table[word % 24];
                                                });
    }
    return data.read();
}

class HeavyAtItsLimit;

Words limits(sycl::queue& queue) {
    const Data data(queue);
    const sycl::kernel_id id = sycl::get_kernel_id<HeavyAtItsLimit>();
    const sycl::kernel kernel = sycl::get_kernel_bundle<sycl::bundle_state::executable>(
                                    queue.get_context(), {queue.get_device()}, {id})
                                    .get_kernel(id);
    const std::size_t limit =
        kernel.get_info<sycl::info::kernel_device_specific::work_group_size>(queue.get_device());
    queue.parallel_for<HeavyAtItsLimit>(in_groups_of(limit), [words = data.get()](Item item) {
        words[item.get_global_id(0)] *= item.get_global_id(0);
    });
    return data.read();
}

Words reductions(sycl::queue& queue) {
    const Data data(queue);
    for (Word round = 0; round < rounds; ++round) {
        queue.parallel_for<class HeavySum>(sycl::range(items - rounds),
                                           sycl::reduction(data.get() + round, sycl::plus<Word>()),
                                           [=, words = data.get()](sycl::id<1> id, auto& sum) {
                                               sum += mix(words[id + rounds], round);
                                           });
    }
    return data.read();
}

Words constants(sycl::queue& queue) {
    const Data data(queue);
    for (Word round = 0; round < 2 * rounds; ++round) {
        queue.submit([&, words = data.get()](sycl::handler& handler) {
            handler.set_specialization_constant<multiplier>(round % 2 == 0 ? 3 : 11);
            handler.parallel_for<class HeavyConstant>(
                in_groups_of(64), [=](Item item, sycl::kernel_handler kernel) {
                    Word& word = words[item.get_global_id(0)];
                    word = mix(word * kernel.get_specialization_constant<multiplier>(), round);
                });
        });
    }
    return data.read();
}

// Both builds and the host take turns on the variables.
Words globals(sycl::queue& queue) {
    const Data data(queue);
    Words words(items);
    for (Word round = 1; round <= rounds; ++round) {
        queue.copy(&round, bias).wait();
        queue.parallel_for<class HeavyGlobal>(
            in_groups_of(round == 4 ? 1024 : 64), [words = data.get()](Item item) {
                const std::size_t id = item.get_global_id(0);
                words[id] = history[id] = mix(history[id] + bias, words[id]);
            });
        queue.memcpy(words.data(), history).wait();
        words[round] = round;
        queue.memcpy(history, words.data()).wait();
    }
    return words;
}

Words checked(sycl::queue& queue, Word failing_round) {
    const Data data(queue);
    for (Word round = 1; round <= rounds; ++round) {
        queue.parallel_for<class HeavyAssert>(in_groups_of(64), [=, words = data.get()](Item item) {
            const std::size_t id = item.get_global_id(0);
            assert(round != failing_round || id != 70);
            words[id] = mix(words[id], round);
        });
    }
    return data.read();
}

// Often enough for a race, in two shapes. A queue that profiles adds the least time that it saw.
template <typename Name>
Words often(sycl::queue& queue) {
    const Data data(queue);
    std::uint64_t least_ns = UINT64_MAX;
    for (Word round = 0; round < 61; ++round) {
        // The ranges fill the device, so that the builds race.
        const sycl::nd_range<1> range{round % 3 == 0 ? 6 * items : 4 * items, 64};
        const sycl::event done =
            queue.parallel_for<Name>(range, [=, words = data.get()](Item item) {
                const std::size_t id = item.get_global_id(0);
                if (id < items) words[id] = mix(words[id], round);
            });
        if (!queue.has_property<sycl::property::queue::enable_profiling>()) continue;
        using namespace sycl::info::event_profiling;
        least_ns = std::min(least_ns, done.get_profiling_info<command_end>() -
                                          done.get_profiling_info<command_start>());
    }
    if (least_ns != UINT64_MAX) std::printf("profiled %lu\n", least_ns);
    return data.read();
}

template <typename Name>
Words often_profiled(sycl::queue& plain) {
    sycl::queue queue(
        plain.get_context(), plain.get_device(),
        {sycl::property::queue::in_order{}, sycl::property::queue::enable_profiling{}});
    return often<Name>(queue);
}

class Slowed;
class Unmoved;

int main(int argc, char** argv) try {
    const std::map<std::string, Words (*)(sycl::queue&)> programs{
        {"usm", usm},
        {"groups", groups},
        {"threads", threads},
        {"buffers", buffers},
        {"local_memory", local_memory},
        {"arrays", arrays},
        {"limits", limits},
        {"reductions", reductions},
        {"constants", constants},
        {"globals", globals},
        {"slowed", often<Slowed>},
        {"slowed_profiled", often_profiled<Slowed>},
        {"unmoved", often<Unmoved>},
        {"assert", [](sycl::queue& queue) { return checked(queue, 0); }},
        {"failing_assert", [](sycl::queue& queue) { return checked(queue, rounds); }}};
    sycl::queue queue{sycl::gpu_selector_v, sycl::property::queue::in_order{}};
    for (const std::string& name : std::vector<std::string>(argv + 1, argv + argc)) {
        const Words result = programs.at(name)(queue);
        std::printf("result %s %08x\n", name.c_str(),
                    std::accumulate(result.begin(), result.end(), 0U, mix));
    }
    std::puts("done");
} catch (const sycl::exception& error) {
    std::fprintf(stderr, "client: %s\n", error.what());
    return 1;
}
