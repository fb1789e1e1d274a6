// Usage: onednn HEAD_SIZE. oneDNN fuses this graph into one kernel, and splices two matrix
// multiplications into its binary.
#include <cstdio>
#include <oneapi/dnnl/dnnl_graph.hpp>
#include <oneapi/dnnl/dnnl_sycl.hpp>

using namespace dnnl::graph;

int main(int, char** arguments) {
    const std::int64_t head = std::atoi(arguments[1]);
    constexpr std::int64_t tokens = 384;
    std::size_t ids = 0;
    const auto tensor_of = [&](logical_tensor::data_type type, const logical_tensor::dims& sizes) {
        return logical_tensor(ids++, type, sizes, logical_tensor::layout_type::strided);
    };
    constexpr auto half = logical_tensor::data_type::f16;
    constexpr auto single = logical_tensor::data_type::f32;
    const logical_tensor::dims rows{1, 4, tokens, head};
    const logical_tensor::dims pairs{1, 4, tokens, tokens};
    const auto query = tensor_of(half, rows), key = tensor_of(half, rows);
    const auto value = tensor_of(half, rows), out = tensor_of(half, rows);
    const auto scale = tensor_of(half, {1});
    const auto scores = tensor_of(single, pairs), scaled = tensor_of(single, pairs);
    const auto weights = tensor_of(half, pairs);

    graph attention(dnnl::engine::kind::gpu);
    attention.add_op(
        op(ids++, op::kind::MatMul, {query, key}, {scores}).set_attr(op::attr::transpose_b, true));
    attention.add_op(op(ids++, op::kind::Divide, {scores, scale}, {scaled}));
    attention.add_op(op(ids++, op::kind::SoftMax, {scaled}, {weights})
                         .set_attr<std::int64_t>(op::attr::axis, -1));
    attention.add_op(op(ids++, op::kind::MatMul, {weights, value}, {out}));
    attention.finalize();

    const dnnl::engine engine(dnnl::engine::kind::gpu, 0);
    dnnl::stream stream(engine);
    const std::vector<partition> partitions = attention.get_partitions();
    std::printf("%zu partition\n", partitions.size());
    const compiled_partition fused =
        partitions.at(0).compile({query, key, scale, value}, {out}, engine);
    const auto allocated = [&](const logical_tensor& shape) {
        sycl::queue queue = dnnl::sycl_interop::get_queue(stream);
        return tensor(shape, engine, sycl::malloc_device(shape.get_mem_size(), queue));
    };
    fused.execute(stream, {allocated(query), allocated(key), allocated(scale), allocated(value)},
                  {allocated(out)});
    stream.wait();
    std::puts("done");
}
