#pragma once

#include "engine/module.hpp"

// A search is a walk over steps: a study, a reading of code, a control, a candidate. Each is a
// function of its key and is cached by itself, so a search resumes where it stopped, and ranks
// share each step.
namespace zeshim::engine {

// Thrown when a walk that may use only the cache reaches a step that is not cached.
struct NotCached {};
// Thrown when nobody wants the walk's result any more.
struct CalledOff {};

// Finds or makes steps. A step's result type must have `fields` and an optional `failure`.
class Steps {
public:
    // Without a deadline, only the cache is used.
    Steps(Module& module, const KernelCase& kernel, std::optional<Deadline> deadline);

    const Deadline& deadline() const { return deadline_.value(); }
    bool is_called_off() const { return deadline().is_called_off && *deadline().is_called_off; }

    SharedUse& shared_use() { return shared_use_; }

    // Returns a cached result that `is_whole` accepts, or else a failure that still stands.
    template <typename Result>
    std::optional<Result> find(const Hash& key, const std::function<bool(Result&)>& is_whole = {}) {
        std::optional<Result> found;
        const auto take = [&](Bytes bytes) {
            auto known = decode_entry<Entry<Result>>(std::move(bytes));
            if (!known) return false;
            const std::optional<Failure> failure = known->result.failure;
            if (failure ? !stands(*failure, known->tries) : is_whole && !is_whole(known->result))
                return false;
            found = std::move(known->result);
            // A later cache may have the build that failed here by chance.
            return !failure || !may_pass(*failure);
        };
        cache().find(key, take, shared_use_);
        return found;
    }

    // Returns the result that `find` gives, if any. Otherwise one process calls `make`, while the
    // others wait for its result. Throws NotCached and CalledOff.
    template <typename Result>
    Result take(const Hash& key, const std::function<Result()>& make,
                const std::function<bool(Result&)>& is_whole = {}) {
        const double start_ms = milliseconds();
        for (Cache::Lease lease;;) {
            if (std::optional<Result> known = find(key, is_whole)) return std::move(*known);
            if (is_out_of_time())
                return {
                    Failure{{ReasonCode::timed_out, "rebuild.timeout_seconds left it no time"}}};
            if (lease) {
                Result made = make();
                if (made.failure && is_called_off()) throw CalledOff{};
                keep(key, made);
                return made;
            }
            // The cache is asked once more under the lease, whose last holder may have just ended.
            lease = lease_or_pause(key, milliseconds_since(start_ms));
        }
    }

    template <typename Result>
    void keep(const Hash& key, const Result& result) {
        const auto known = result.failure ? cache().load_entry<Entry<Result>>(key) : std::nullopt;
        Tries tries = this_try_;
        if (known && known->tries.is_like(tries)) tries.count += known->tries.count;
        if (result.failure) note_if_unprepared(*result.failure);
        cache().store_entry(key, Entry<Result>{result, result.failure ? tries : Tries{}});
    }

private:
    // How often a step has failed.
    struct Tries {
        std::uint32_t count = 0;
        std::string last_run;
        // These are not in a step's key, but can make the step fail.
        Hash variables;
        std::uint32_t timeout_seconds = 0;
        bool was_prepared = false;

        bool is_like(const Tries& other) const {
            return variables == other.variables && timeout_seconds == other.timeout_seconds;
        }
        ZESHIM_FIELDS(count, last_run, variables, timeout_seconds, was_prepared)
    };

    template <typename Result>
    struct Entry {
        Result result;
        Tries tries;

        ZESHIM_FIELDS(result, tries)
    };

    Cache& cache() const { return module_.host.cache; }
    static bool may_pass(const Failure& failure);
    void note_if_unprepared(const Failure& failure) const;
    bool stands(const Failure& failure, const Tries& tries) const;
    bool is_out_of_time() const;
    Cache::Lease lease_or_pause(const Hash& key, double waited_ms);

    Module& module_;
    const KernelCase& kernel_;
    const std::optional<Deadline> deadline_;
    Tries this_try_;
    SharedUse shared_use_;
};

}  // namespace zeshim::engine
