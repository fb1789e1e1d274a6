// make_text_seeds LOG CONFIG ZE_INFO PACK CATALOG REPORT BASELINE: writes one seed of each kind.
#include <fcntl.h>

#include "base/file.hpp"
#include "base/pack.hpp"
#include "engine/catalog.hpp"
#include "formats/log/writer.hpp"

namespace {

std::string log_seed() {
    using namespace zeshim::log;
    const Stamp stamp{1, "run", 2, 3};
    return to_line(stamp, Process{.app = "app", .rules = {"a.toml:1"}}) +
           to_line(stamp, Device{.device = "bmg", .register_sizes = {128, 256}}) +
           to_line(stamp, Candidate{.build = "grf256", .cost_ms = 1.5}) +
           to_line(stamp, Kernel{.name = "k\"\n", .before = {.registers = 128}}) +
           to_line(stamp, Launches{.launches = 9, .groups = {{64, 1, 1, 9}}}) +
           to_line(stamp, Module{}) + to_line(stamp, Failure{}) + to_line(stamp, LaunchPath{}) +
           to_line(stamp, Note{.error_code = 7});
}

constexpr std::string_view config_seed = R"(build.add_options = ["-g", '''-DX''', """\u00e9"""]
dump = { dir = "~/d", enabled = true }
[log]
flush_seconds = 0x1_0
[[rule]]
match = { app = ["py*"], device = 0xe20b, driver = ">=1.3, <2", kernel = "ml::[a-z]*" }
registers.forbid = [256]
[[rule]]
replace.spirv = "a.spv"
[rule.match]
module = "3f9a1c"
# 1979-05-27T07:32:00Z 1.5e3
)";

constexpr std::string_view ze_info_seed = R"(---
version: '1.73'
kernels:
  - name: k
    execution_env: { grf_count: 128, simd_size: 16, spill_size: 64, private_size: 8, slm_size: 4 }
    payload_arguments:
      - { arg_type: arg_byvalue, arg_index: 0, size: 4, source_offset: 4 }
      - { arg_type: arg_bypointer, arg_index: 1, addrmode: slm, addrspace: local }
    per_thread_memory_buffers:
      - { type: global, size: 2800, is_simt_thread: true, slot: 1 }
kernels_misc_info:
  - name: k
    args_info:
      - { index: 0, address_qualifier: __private, type_name: 'S;8' }
...
)";

constexpr std::string_view report_seed = R"({"version": 1, "runs": ["r"], "processes": 1,
"incomplete": [{"reason": "no_exit"}], "failures": [{"exit_code": 3}], "unseen_kernels": null,
"devices": [{"device": "bmg", "threads_per_eu": 8, "eus_per_subslice": 8, "simd_widths": [16]}],
"kernels": [{"kernel_id": "1", "name": "_Z1fILi3EEvv", "device": "bmg", "decision": "unused",
"applied": true, "before_spill_bytes": 64, "before_simd": 16, "before_threads_per_eu": 8,
"cost_ms": 1.5, "launches": 2, "groups": [{"x": 64}]}]})";

constexpr std::string_view baseline_seed = R"({"zeshim_baseline": 1, "kernels": [
{"kernel": "main:3", "device": "bmg", "spill": 64, "loops": 2, "traffic": 9, "rounded": true,
"symbol": "__omp_offloading_0_0_main_l3"}]})";

std::string catalog_seed() {
    using namespace zeshim::engine;
    return zeshim::fields::encode(CatalogEntry{{{.program = "app", .miss = Miss{}}}});
}

void write_pack_seed(const char* path) {
    const zeshim::File file(path, O_WRONLY | O_CREAT | O_TRUNC);
    zeshim::PackWriter writer(file);
    writer.add({}, zeshim::as_bytes(catalog_seed()));
    writer.finish();
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 8) return 2;
    zeshim::write_file_atomically(argv[1], zeshim::as_bytes(log_seed()));
    zeshim::write_file_atomically(argv[2], zeshim::as_bytes(config_seed));
    zeshim::write_file_atomically(argv[3], zeshim::as_bytes(ze_info_seed));
    write_pack_seed(argv[4]);
    zeshim::write_file_atomically(argv[5], zeshim::as_bytes(catalog_seed()));
    zeshim::write_file_atomically(argv[6], zeshim::as_bytes(report_seed));
    zeshim::write_file_atomically(argv[7], zeshim::as_bytes(baseline_seed));
    return 0;
}
