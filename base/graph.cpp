#include "base/graph.hpp"

#include <algorithm>
#include <utility>

namespace zeshim {

Graph::Node Graph::add_node() {
    successors_.emplace_back();
    return size() - 1;
}

Graph Graph::reversed() const {
    Graph result(size());
    for (Node from = 0; from < size(); ++from) {
        for (const Node to : successors_[from]) result.add_edge(to, from);
    }
    return result;
}

std::vector<Graph::Node> Graph::postorder() const {
    std::vector<Node> order;
    std::vector<bool> seen(size());
    std::vector<std::pair<Node, std::size_t>> path;  // each node with its next successor
    const auto enter = [&](Node node) {
        if (!seen[node]) path.emplace_back(node, 0);
        seen[node] = true;
    };
    for (Node root = 0; root < size(); ++root) {
        for (enter(root); !path.empty();) {
            auto& [node, next] = path.back();
            if (next < successors_[node].size()) {
                enter(successors_[node][next++]);
            } else {
                order.push_back(node);
                path.pop_back();
            }
        }
    }
    return order;
}

std::vector<Graph::Node> Graph::flood(Node start, std::vector<bool>& flags) const {
    std::vector<Node> found;
    const auto add = [&](Node node) {
        if (!flags[node]) found.push_back(node);
        flags[node] = true;
    };
    add(start);
    for (std::size_t done = 0; done < found.size();) {
        std::ranges::for_each(successors_[found[done++]], add);
    }
    return found;
}

std::vector<bool> Graph::reached_from(std::span<const Node> starts) const {
    std::vector<bool> reached(size());
    for (const Node start : starts) flood(start, reached);
    return reached;
}

// Kosaraju's algorithm: each flood over the reversed graph finds one strongly connected component.
std::vector<bool> Graph::on_cycle() const {
    const Graph predecessors = reversed();
    std::vector<bool> assigned(size());
    std::vector<bool> cyclic(size());
    for (std::vector<Node> order = postorder(); !order.empty(); order.pop_back()) {
        const std::vector<Node> component = predecessors.flood(order.back(), assigned);
        for (const Node node : component) {
            cyclic[node] = component.size() > 1 || std::ranges::count(successors_[node], node) != 0;
        }
    }
    return cyclic;
}

}  // namespace zeshim
