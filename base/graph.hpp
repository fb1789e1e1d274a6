#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace zeshim {

// A directed graph over the nodes 0 to size - 1. Each query takes linear time and no recursion.
class Graph {
public:
    using Node = std::size_t;

    explicit Graph(std::size_t size = 0) : successors_(size) {}

    std::size_t size() const { return successors_.size(); }
    Node add_node();
    void add_edge(Node from, Node to) { successors_[from].push_back(to); }
    const std::vector<Node>& successors(Node node) const { return successors_[node]; }

    Graph reversed() const;
    // Orders the nodes so that each follows its successors, except successors that lead back to it.
    std::vector<Node> postorder() const;
    // These two functions return one flag for each node. A start node counts as reached.
    std::vector<bool> reached_from(std::span<const Node> starts) const;
    std::vector<bool> on_cycle() const;

private:
    // Flags what `start` reaches without passing a flagged node, and returns those nodes.
    std::vector<Node> flood(Node start, std::vector<bool>& flags) const;

    std::vector<std::vector<Node>> successors_;
};

}  // namespace zeshim
