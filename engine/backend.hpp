#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#include "formats/figures.hpp"
#include "formats/module_source.hpp"
#include "policies/reason.hpp"

// All that the engine asks of a GPU's driver.
namespace zeshim::engine {

class BackendError : public std::runtime_error {
public:
    BackendError(const std::string& message, std::uint32_t driver_code, ReasonCode meaning)
        : std::runtime_error(message), code(driver_code), reason(meaning) {}

    std::uint32_t code;
    ReasonCode reason;
};

struct Measurement {
    Figures figures;
    std::optional<std::uint32_t> required_group_items;
    std::uint32_t argument_count = 0;
    bool spill_rounded = false;
    // On the device, for each handle of the kernel.
    std::uint64_t handle_memory_bytes = 0;
};

// These all throw BackendError.
class Backend {
public:
    class Build {
    public:
        virtual ~Build() = default;
        // `assumed_registers` serves only to work out the group limit where all else is silent.
        virtual Measurement measure(const std::string& kernel, std::uint32_t assumed_registers) = 0;
        virtual Bytes binary() = 0;
    };

    virtual ~Backend() = default;
    virtual std::unique_ptr<Build> build(const ModuleSource& source) = 0;
    // As a launch would load it.
    virtual std::unique_ptr<Build> load(const Bytes& binary) = 0;
};

}  // namespace zeshim::engine
