#include "cli/commands/doctor/test_kernels.hpp"

#include <cstring>
#include <map>
#include <span>
#include <spirv/unified1/spirv.hpp>

namespace zeshim::cli {
namespace {

using Id = std::uint32_t;
using Ids = std::vector<Id>;

// A module of one kernel.
class KernelWriter {
public:
    Id new_id() { return bound_++; }

    // `type` is 0 for an instruction that has none.
    Id declare(spv::Op op, Id type, const Ids& operands) {
        return add(declarations_, op, type, operands);
    }
    Id compute(spv::Op op, Id type, const Ids& operands) { return add(code_, op, type, operands); }
    void emit(spv::Op op, const Ids& operands) { append(code_, op, operands); }

    Id global_id_variable(Id type, spv::StorageClass storage) {
        global_id_ =
            declare(spv::OpVariable, declare(spv::OpTypePointer, 0, {storage, type}), {storage});
        return global_id_;
    }

    // Returns the parameters.
    Ids begin(const Ids& parameter_types) {
        Ids signature{declare(spv::OpTypeVoid, 0, {})};
        signature.insert(signature.end(), parameter_types.begin(), parameter_types.end());
        function_ =
            compute(spv::OpFunction, signature[0],
                    {spv::FunctionControlMaskNone, declare(spv::OpTypeFunction, 0, signature)});
        Ids parameters;
        for (const Id type : parameter_types)
            parameters.push_back(compute(spv::OpFunctionParameter, type, {}));
        emit(spv::OpLabel, {new_id()});
        return parameters;
    }

    ModuleSource finish(const std::string& name) {
        emit(spv::OpReturn, {});
        emit(spv::OpFunctionEnd, {});
        constexpr std::uint32_t version_1_0 = 0x10000;
        constexpr std::uint32_t opencl_c_2_0 = 200000;
        Ids words{spv::MagicNumber, version_1_0, 0, bound_, 0};
        for (const Id capability :
             {spv::CapabilityAddresses, spv::CapabilityKernel, spv::CapabilityInt64})
            append(words, spv::OpCapability, {capability});
        append(words, spv::OpMemoryModel, {spv::AddressingModelPhysical64, spv::MemoryModelOpenCL});
        Ids entry{spv::ExecutionModelKernel, function_};
        entry.resize(entry.size() + name.size() / sizeof(Id) + 1);
        std::memcpy(&entry[2], name.data(), name.size());
        if (global_id_ != 0) entry.push_back(global_id_);
        append(words, spv::OpEntryPoint, entry);
        append(words, spv::OpSource, {spv::SourceLanguageOpenCL_C, opencl_c_2_0});
        if (global_id_ != 0)
            append(words, spv::OpDecorate,
                   {global_id_, spv::DecorationBuiltIn, spv::BuiltInGlobalInvocationId});
        for (const Ids* part : {&declarations_, &code_})
            words.insert(words.end(), part->begin(), part->end());
        const auto* const bytes = reinterpret_cast<const std::uint8_t*>(words.data());
        return {.inputs = {{.code = Bytes(bytes, bytes + words.size() * sizeof words[0])}}};
    }

private:
    static void append(Ids& words, spv::Op op, const Ids& operands) {
        words.push_back(static_cast<std::uint32_t>(operands.size() + 1) << spv::WordCountShift |
                        op);
        words.insert(words.end(), operands.begin(), operands.end());
    }

    Id add(Ids& words, spv::Op op, Id type, Ids operands) {
        const Id result = new_id();
        operands.insert(operands.begin(), result);
        if (type != 0) operands.insert(operands.begin(), type);
        append(words, op, operands);
        return result;
    }

    Id bound_ = 1;
    Id function_ = 0;
    Id global_id_ = 0;
    Ids declarations_;
    Ids code_;
};

// The two machines that the spilling kernels run on. This one writes it down; a word is an id.
class SpirvMachine {
public:
    explicit SpirvMachine(KernelWriter& writer)
        : writer_(writer),
          word_type_(writer.declare(spv::OpTypeInt, 0, {32, 0})),
          pointer_type_(
              writer.declare(spv::OpTypePointer, 0, {spv::StorageClassFunction, word_type_})) {}

    Id word_type() const { return word_type_; }

    Id constant(std::uint32_t value) {
        Id& id = constants_[value];
        if (id == 0) id = writer_.declare(spv::OpConstant, word_type_, {value});
        return id;
    }
    Id add(Id a, Id b) { return writer_.compute(spv::OpIAdd, word_type_, {a, b}); }
    Id multiply(Id a, Id b) { return writer_.compute(spv::OpIMul, word_type_, {a, b}); }
    Id bit_xor(Id a, Id b) { return writer_.compute(spv::OpBitwiseXor, word_type_, {a, b}); }
    Id shift_right(Id a, Id b) {
        return writer_.compute(spv::OpShiftRightLogical, word_type_, {a, b});
    }

    // All come before any other instruction. The compiler keeps them in registers where it can.
    Id variable() {
        return writer_.compute(spv::OpVariable, pointer_type_, {spv::StorageClassFunction});
    }
    Id array(std::uint32_t words) {
        const Id type = writer_.declare(spv::OpTypeArray, 0, {word_type_, constant(words)});
        const Id pointer =
            writer_.declare(spv::OpTypePointer, 0, {spv::StorageClassFunction, type});
        return writer_.compute(spv::OpVariable, pointer, {spv::StorageClassFunction});
    }
    Id element(Id array, Id index) {
        return writer_.compute(spv::OpInBoundsPtrAccessChain, pointer_type_,
                               {array, constant(0), index});
    }
    Id load(Id place) { return writer_.compute(spv::OpLoad, word_type_, {place}); }
    void store(Id place, Id value) { writer_.emit(spv::OpStore, {place, value}); }

    void use_data(Id data, Id pointer_type, Id index_type) {
        data_ = {data, pointer_type, index_type};
    }
    Id data_element(Id wide_index) {
        return writer_.compute(spv::OpInBoundsPtrAccessChain, data_.pointer_type,
                               {data_.start, wide_index});
    }
    Id look_up(Id index) {
        return load(data_element(writer_.compute(spv::OpUConvert, data_.index_type, {index})));
    }

    // `left` holds the number of further times.
    void repeat(Id left, const auto& body) {
        const Id top = writer_.new_id();
        const Id after = writer_.new_id();
        writer_.emit(spv::OpBranch, {top});
        writer_.emit(spv::OpLabel, {top});
        body();
        const Id count = load(left);
        const Id next = add(count, constant(UINT32_MAX));
        store(left, next);
        const Id goes_on = writer_.compute(
            spv::OpINotEqual, writer_.declare(spv::OpTypeBool, 0, {}), {count, constant(0)});
        writer_.emit(spv::OpBranchConditional, {goes_on, top, after});
        writer_.emit(spv::OpLabel, {after});
    }

private:
    KernelWriter& writer_;
    Id word_type_;
    Id pointer_type_;
    std::map<std::uint32_t, Id> constants_;
    struct {
        Id start = 0;
        Id pointer_type = 0;
        Id index_type = 0;
    } data_;
};

// This one computes; a place is an index into its memory.
class HostMachine {
public:
    using Word = std::uint32_t;

    explicit HostMachine(std::span<const Word> table) : table_(table) {}

    static Word constant(Word value) { return value; }
    static Word add(Word a, Word b) { return a + b; }
    static Word multiply(Word a, Word b) { return a * b; }
    static Word bit_xor(Word a, Word b) { return a ^ b; }
    static Word shift_right(Word a, Word b) { return a >> b; }

    Word variable() { return array(1); }
    Word array(Word words) {
        memory_.resize(memory_.size() + words);
        return memory_.size() - words;
    }
    static Word element(Word array, Word index) { return array + index; }
    Word load(Word place) const { return memory_.at(place); }
    void store(Word place, Word value) { memory_.at(place) = value; }
    Word look_up(Word index) const { return table_[index]; }

    void repeat(Word left, const auto& body) {
        for (Word count = 0; count <= load(left); ++count) body();
    }

private:
    std::vector<Word> memory_;
    std::span<const Word> table_;
};

Id mixed(auto& machine, Id a, Id b) {
    const Id product = machine.multiply(a, machine.constant(40503));
    return machine.bit_xor(product, machine.shift_right(b, machine.constant(7)));
}

// The values and their changes are live together: too many for 128 registers, at any SIMD width.
std::uint32_t stir(auto& machine, const auto& read_input, std::uint32_t repeats) {
    constexpr std::uint32_t values = 80;
    const Id left = machine.variable();
    const Id array = machine.array(values);
    const auto place = [&](std::uint32_t i) { return machine.element(array, machine.constant(i)); };
    const auto mix = [&](Id a, Id b) { return mixed(machine, a, b); };

    Id word = read_input();
    for (std::uint32_t i = 0; i < values; ++i) {
        word = mix(word, word);
        machine.store(place(i), word);
    }
    machine.store(left, repeats);
    machine.repeat(left, [&] {
        Ids changes(values, machine.constant(1));
        for (std::uint32_t i = 0; i < values; ++i) {
            const std::uint32_t partner = (i * 29 + 7) % values;
            const Id own = machine.load(place(i));
            const Id flow = machine.multiply(own, machine.load(place(partner)));
            for (const std::uint32_t target : {i, partner, (i * 17 + 31) % values})
                changes[target] = machine.add(changes[target], flow);
        }
        for (std::uint32_t i = 0; i < values; ++i) {
            const Id next = mix(machine.load(place(i)), changes[i]);
            machine.store(place(i), next);
        }
    });
    for (std::uint32_t i = 0; i < values; ++i) {
        const Id value = machine.load(place(i));
        word = machine.add(mix(word, word), value);
    }
    return word;
}

// With 64 MiB the table is larger than most GPUs' caches.
constexpr std::uint32_t table_bits = 24;

// The values come from memory, so the compiler cannot compute them anew after the loop. They just
// overflow 128 registers at the narrowest SIMD width, and the loop itself has no spill to lose.
std::uint32_t gather(auto& machine, const auto& read_input, std::uint32_t repeats) {
    constexpr std::uint32_t values = 126;
    const Id left = machine.variable();
    const Id position = machine.variable();
    const auto next = [&](Id word) {
        const Id found =
            machine.look_up(machine.shift_right(word, machine.constant(32 - table_bits)));
        return machine.add(mixed(machine, word, word), found);
    };
    Ids waiting{read_input()};
    while (waiting.size() < values) waiting.push_back(next(waiting.back()));
    machine.store(position, waiting.back());
    machine.store(left, repeats);
    machine.repeat(left, [&] { machine.store(position, next(machine.load(position))); });
    Id word = machine.load(position);
    for (const Id value : waiting) word = machine.add(mixed(machine, word, word), value);
    return word;
}

ModuleSource spilling_module(const std::string& name, std::uint32_t table_words,
                             const auto& compute) {
    KernelWriter writer;
    SpirvMachine machine(writer);
    const Id index_type = writer.declare(spv::OpTypeInt, 0, {64, 0});
    const Id ids_type = writer.declare(spv::OpTypeVector, 0, {index_type, 3});
    const Id ids = writer.global_id_variable(ids_type, spv::StorageClassInput);
    const Id data_type = writer.declare(spv::OpTypePointer, 0,
                                        {spv::StorageClassCrossWorkgroup, machine.word_type()});
    const Id first_own = writer.declare(spv::OpConstant, index_type, {table_words, 0});
    const Ids parameters = writer.begin({data_type, machine.word_type()});
    machine.use_data(parameters[0], data_type, index_type);

    Id own_word = 0;
    const auto read_input = [&] {
        const Id index = writer.compute(spv::OpCompositeExtract, index_type,
                                        {writer.compute(spv::OpLoad, ids_type, {ids}), 0});
        own_word =
            machine.data_element(writer.compute(spv::OpIAdd, index_type, {index, first_own}));
        return machine.load(own_word);
    };
    const Id result = compute(machine, read_input, parameters[1]);
    machine.store(own_word, result);
    return writer.finish(name);
}

template <typename Compute>
SpillingKernel spilling_kernel(const std::string& name, std::vector<std::uint32_t> table,
                               Compute compute) {
    ModuleSource module = spilling_module(name, table.size(), compute);
    return {name, std::move(table), std::move(module),
            [](const SpillingKernel& kernel, std::uint32_t word, std::uint32_t repeats) {
                HostMachine machine(kernel.table);
                return Compute{}(
                    machine, [&] { return word; }, repeats);
            }};
}

}  // namespace

ModuleSource empty_kernel() {
    KernelWriter writer;
    writer.begin({});
    return writer.finish(empty_kernel_name);
}

ModuleSource kernel_as_dpcpp_writes() {
    KernelWriter writer;
    const Id index_type = writer.declare(spv::OpTypeInt, 0, {64, 0});
    const Id pointer_type =
        writer.declare(spv::OpTypePointer, 0, {spv::StorageClassCrossWorkgroup, index_type});
    const Id ids = writer.global_id_variable(writer.declare(spv::OpTypeVector, 0, {index_type, 3}),
                                             spv::StorageClassCrossWorkgroup);
    const Id result = writer.begin({pointer_type}).front();
    const Id first_id = writer.compute(spv::OpBitcast, pointer_type, {ids});
    writer.emit(spv::OpStore, {result, writer.compute(spv::OpLoad, index_type, {first_id})});
    return writer.finish("own_index");
}

SpillingKernel stirring_kernel() {
    return spilling_kernel("computing", {}, [](auto&&... arguments) { return stir(arguments...); });
}

SpillingKernel gathering_kernel() {
    std::vector<std::uint32_t> table(1U << table_bits);
    for (std::uint32_t i = 0; i < table.size(); ++i) table[i] = (i ^ i >> 11) * 2654435761U;
    return spilling_kernel("gathering", std::move(table),
                           [](auto&&... arguments) { return gather(arguments...); });
}

}  // namespace zeshim::cli
