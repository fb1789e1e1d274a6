#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include "base/lock.hpp"

namespace zeshim {

// The shim's state for each driver handle. Lookups take no lock and write nothing.
//
// The buckets never move, and untouched ones cost no memory. Nodes are recycled but never freed,
// so a reader can always follow one; led astray by a recycled node, it finds nothing and retries.
// A value stays valid as long as its handle does, which is the application's side of the contract.
template <typename Value, unsigned BucketBits = 14>
class HandleMap {
    struct Node;

public:
    using Entry = std::unique_ptr<Value>;

    Value* find(const void* handle) const noexcept {
        if (Value* value = find_quickly(handle)) [[likely]] {
            return value;
        }
        return find_exactly(handle);
    }

    // May miss the handle while another thread removes any entry.
    Value* find_quickly(const void* handle) const noexcept {
        for (const Node* node = buckets_[bucket(handle)].load(std::memory_order_acquire); node;
             node = node->next.load(std::memory_order_acquire)) {
            if (node->handle.load(std::memory_order_acquire) == handle) [[likely]] {
                return node->value.load(std::memory_order_relaxed);
            }
        }
        return nullptr;
    }

    // If this throws, `value` still has its object.
    void insert(const void* handle, Entry&& value) {
        const Entry stale = extract(handle);
        const std::lock_guard guard(tables_lock);
        Node* node = free_ ? std::exchange(free_, free_->next_free) : new Node;
        std::atomic<Node*>& head = buckets_[bucket(handle)];
        node->value.store(value.release(), std::memory_order_relaxed);
        node->next.store(head.load(std::memory_order_relaxed), std::memory_order_release);
        node->handle.store(handle, std::memory_order_release);
        head.store(node, std::memory_order_release);
    }

    Entry extract(const void* handle) noexcept {
        if (!find(handle)) return nullptr;
        const std::lock_guard guard(tables_lock);
        std::atomic<Node*>* link = &buckets_[bucket(handle)];
        Node* node = link->load();
        for (; node && node->handle.load() != handle; node = link->load()) link = &node->next;
        if (!node) return nullptr;
        link->store(node->next.load());
        node->handle.store(node);  // equal to no handle
        ++removals_;
        node->next_free = std::exchange(free_, node);
        return Entry(node->value.exchange(nullptr));
    }

private:
    struct Node {
        std::atomic<const void*> handle = nullptr;
        std::atomic<Value*> value = nullptr;
        std::atomic<Node*> next = nullptr;
        Node* next_free = nullptr;
    };

    static std::size_t bucket(const void* handle) noexcept {
        constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
        return (reinterpret_cast<std::uintptr_t>(handle) * golden_ratio) >> (64 - BucketBits);
    }

    [[gnu::noinline]] Value* find_exactly(const void* handle) const noexcept {
        for (;;) {
            const std::uint64_t before = removals_.load();
            Value* value = find_quickly(handle);
            if (value || removals_.load() == before) return value;
        }
    }

    std::array<std::atomic<Node*>, std::size_t{1} << BucketBits> buckets_{};
    std::atomic<std::uint64_t> removals_ = 0;
    Node* free_ = nullptr;
};

}  // namespace zeshim
