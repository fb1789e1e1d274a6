// The input is a pack, and also the bytes of each kind of entry that a shared cache holds.
#include "base/pack.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "engine/catalog.hpp"
#include "policies/study.hpp"
#include "tests/fuzz/target.hpp"

namespace zeshim::fuzz {
namespace {

File memory_file() { return File::adopt(::memfd_create("pack", 0), "the pack"); }

void decode_entries(ByteView bytes) {
    engine::decode_entry<engine::CatalogEntry>(Bytes(bytes.begin(), bytes.end()));
    engine::decode_entry<Study>(Bytes(bytes.begin(), bytes.end()));
}

void read_pack(File file) {
    const Pack pack(std::move(file));
    allowing_refusal([&] { pack.find(Hash()); });
    for (const PackRecord& record : pack.records())
        allowing_refusal([&] { decode_entries(pack.read(record)); });
}

// Checksums keep a fuzzer out of a pack, so it also gets a sound one to cut at and write over.
void read_patched_pack(ByteView input) {
    File file = memory_file();
    PackWriter writer(file);
    for (std::size_t i = 0; i < 9; ++i)
        writer.add(Hash().add(i), input.first(input.size() * i / 8));
    writer.finish();
    const auto size = static_cast<std::size_t>(file.status().st_size);
    const ByteView patch = input.subspan(2, std::min<std::size_t>(input.size() - 2, input[1] % 32));
    const std::size_t at = size - 1 - (input[0] * 2U + input[1] / 128U) % size;
    require(::pwrite(file.descriptor(), patch.data(), patch.size(), static_cast<off_t>(at)) >= 0,
            "the patch is written");
    const Pack pack(std::move(file));
    for (std::size_t i = 0; i < 9; ++i) {
        allowing_refusal([&] {
            for (const PackRecord& record : pack.find(Hash().add(i)))
                require(std::ranges::equal(pack.read(record), input.first(input.size() * i / 8)),
                        "an entry is whole or refused");
        });
    }
}

}  // namespace

void exercise(ByteView input) {
    decode_entries(input);
    if (input.size() >= 2) allowing_refusal([&] { read_patched_pack(input); });
    File file = memory_file();
    file.write_all(input);
    read_pack(std::move(file));
}

}  // namespace zeshim::fuzz
