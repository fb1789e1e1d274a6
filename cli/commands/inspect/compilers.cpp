#include "cli/commands/inspect/compilers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/file.hpp"
#include "cli/process/child.hpp"
#include "cli/process/descriptors.hpp"
#include "cli/process/folders.hpp"
#include "formats/native/container.hpp"

namespace zeshim::cli {
namespace {

using offline::Image;

// Returns the last line that it printed.
std::string run_tool(const std::vector<std::string>& words, const TempFolder& folder) {
    const std::string output = folder.path() + "/output";
    try {
        const Ending ending =
            run_program(words, Descriptors::shared, [&] { capture_output(output); });
        if (ending.interrupted) throw DeathBySignal{SIGINT};
        const std::vector<std::string> lines = last_lines(output);
        if (ending.succeeded()) return lines.empty() ? "" : lines.back();
        throw FormatError(
            fmt::format("{} {}: {}", words.front(), ending.described(), joined(lines, "; ")));
    } catch (const StartError& error) {
        throw FormatError(fmt::format("this needs its compiler on PATH: {}", error.what()));
    }
}

std::vector<Image> link_sycl(const std::string& path) {
    const TempFolder folder;
    const std::string linked = folder.path() + "/linked.o";
    std::vector<std::string> words{
        "icpx", "-fsycl", "-fsycl-link", "-fsycl-allow-device-image-dependencies", "-o", linked};
    // One by one: of a library it would take only the members that something calls.
    const Bytes file = read_file(path, offline::max_host_file_bytes);
    for (const ByteView object : native::is_archive(file) ? native::read_archive(file).devices
                                                          : std::vector<ByteView>{file}) {
        words.push_back(fmt::format("{}/{}.o", folder.path(), words.size()));
        write_file_atomically(words.back(), object);
    }
    run_tool(words, folder);
    return offline::read_images(read_file(linked, offline::max_host_file_bytes));
}

// OpenMP has no such step, so the functions of its runtime stay imports.
Image translate_openmp(const Image& object) {
    const TempFolder folder;
    const std::string bitcode = folder.path() + "/image.bc";
    const std::string spirv = folder.path() + "/image.spv";
    write_file_atomically(bitcode, object.code);
    run_tool(
        {run_tool({"icpx", "-print-prog-name=llvm-spirv"}, folder), bitcode, "-o", spirv,
         "-spirv-ext=+all,-SPV_KHR_untyped_pointers", "-spirv-allow-unknown-intrinsics=llvm.genx."},
        folder);
    // The link would add this.
    return {read_file(spirv, max_module_bytes), offline::Runtime::openmp,
            "-ftarget-register-alloc-mode=pvc:-ze-intel-enable-auto-large-GRF-mode"};
}

}  // namespace

std::vector<Image> link_objects(const std::string& path, std::vector<Image> images) {
    std::vector<Image> linked;
    bool has_sycl_objects = false;
    for (Image& image : images) {
        if (!offline::is_bitcode(image.code)) {
            linked.push_back(std::move(image));
        } else if (image.runtime == offline::Runtime::openmp) {
            linked.push_back(translate_openmp(image));
        } else {
            has_sycl_objects = true;
        }
    }
    if (has_sycl_objects) std::ranges::move(link_sycl(path), std::back_inserter(linked));
    return linked;
}

ModuleSource compile_opencl_c(const ModuleSource& source, const std::string& family) {
    const TempFolder folder;
    const std::string text = folder.path() + "/source.cl";
    write_file_atomically(text, source.inputs.at(0).code);
    run_tool({"ocloc", "compile", "-spv_only", "-file", text, "-device", family, "-options",
              source.flags, "-out_dir", folder.path(), "-output_no_suffix"},
             folder);
    ModuleSource compiled{.flags = source.flags};
    compiled.inputs.push_back({.code = read_file(folder.path() + "/source.spv", max_module_bytes)});
    return compiled;
}

}  // namespace zeshim::cli
