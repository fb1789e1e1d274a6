#include "shim/driver/backend.hpp"

#include "shim/driver/built_module.hpp"
#include "shim/driver/module_build.hpp"
#include "shim/own_work.hpp"

namespace zeshim {
namespace {

class LevelZeroBuild final : public engine::Backend::Build {
public:
    LevelZeroBuild(const Api& api, const DeviceInfo& device, Owned<ze_module_handle_t> module)
        : module_(std::move(module)), built_(api, device, module_.get()) {}

    engine::Measurement measure(const std::string& kernel,
                                std::uint32_t assumed_registers) override {
        engine::Measurement measured = built_.measure(kernel, assumed_registers);
        measured.handle_memory_bytes = built_.handle_memory_bytes(kernel, measured.figures);
        return measured;
    }

    Bytes binary() override { return built_.native_binary(); }

private:
    OwnWork scope_;
    Owned<ze_module_handle_t> module_;
    BuiltModule built_;
};

}  // namespace

std::unique_ptr<engine::Backend::Build> LevelZeroBackend::build(const ModuleSource& source) {
    auto made = build_module(api_, context_, device_, source, BuildLog::unwanted);
    check(made.result, "zeModuleCreate");
    return std::make_unique<LevelZeroBuild>(api_, info_, std::move(made.module));
}

std::unique_ptr<engine::Backend::Build> LevelZeroBackend::load(const Bytes& binary) {
    auto made = load_binary(api_, context_, device_, binary, BuildLog::unwanted);
    return std::make_unique<LevelZeroBuild>(api_, info_, std::move(made.module));
}

}  // namespace zeshim
