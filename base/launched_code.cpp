#include "base/launched_code.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/type_syntax.hpp"

namespace zeshim {
namespace {

using namespace type_syntax;

constexpr int deepest_argument = 8;
constexpr int most_frameworks = 3;  // one may be built on another

// Of `launch<Kernel>(Kernel::Parameters)`, it is the class that does the work.
std::string_view worker_of(std::string_view function) {
    const Parts arguments = arguments_of(scopes_of(function).back());
    const bool takes_its_parameters =
        arguments.size() == 1 && holds(function, fmt::format(">({}::", arguments[0]));
    return takes_its_parameters ? arguments[0] : function;
}

// Returns "void ns::f<int>(int)" for "Launcher<&(void ns::f<int>(int)), 32>". A template that takes
// the function as a later argument is there for more than its launch.
std::string_view launched_function(const Parts& scopes) {
    for (const std::string_view scope : scopes) {
        const Parts arguments = arguments_of(scope);
        if (!arguments.empty() && arguments[0].starts_with("&("))
            return worker_of(arguments[0].substr(2, arguments[0].rfind(')') - 2));
    }
    return {};
}

bool is_private_scope(std::string_view scope) {
    return scope == "Impl" || scope == "impl" || scope == "detail" || scope == "internal" ||
           scope.starts_with("__");
}

// Looks through one type's template arguments, and theirs in turn. The outermost namespace of that
// type is the framework, and what lies outside it is the user's.
class Search {
public:
    Search(std::string_view type, const Parts& scopes)
        : type_(type), is_hidden_(std::ranges::any_of(scopes, is_private_scope)) {
        if (scopes.size() > 1 && scopes[0] == identifier_of(scopes[0])) framework_ = scopes[0];
        look_into(scopes, 0);
    }

    LaunchedCode result() const {
        const std::string_view users = users_lambda_.empty() ? functor_ : users_lambda_;
        if (users.empty()) return {own_lambda_.empty() ? wrapped_ : own_lambda_, is_hidden_};
        return {users, !framework_.empty()};
    }

private:
    // Nothing in a name says that a class can be called. The types of data are arguments too, so a
    // class counts only where a wrapper starts with it, or where the launcher is given one.
    bool is_functor(std::string_view argument, bool is_first) const {
        if (argument.find_last_of("*&]") == argument.size() - 1) return false;
        return (is_hidden_ && is_first) || holds(type_, fmt::format(" {} const&)::", argument)) ||
               holds(type_, fmt::format(" {}&&)::", argument));
    }

    void look_into(const Parts& scopes, int depth) {
        for (const std::string_view scope : scopes) {
            const Parts arguments = arguments_of(scope);
            for (const std::string_view& argument : arguments) {
                const bool is_first = &argument == arguments.data();
                if (!users_lambda_.empty() || !is_class(argument) || is_of_library(argument))
                    continue;
                if (is_first && is_hidden_ && holds(identifier_of(scope), "Wrapper"))
                    wrapped_ = argument;
                look_at(argument, is_first, depth);
            }
        }
    }

    void look_at(std::string_view argument, bool is_first, int depth) {
        const Parts scopes = scopes_of(argument);
        const bool is_lambda = scopes.back().starts_with("{lambda");
        if (scopes.size() > 1 && scopes[0] == framework_) {
            if (is_lambda && own_lambda_.empty()) own_lambda_ = argument;
            if (depth < deepest_argument) look_into(scopes, depth + 1);
        } else if (is_lambda) {
            users_lambda_ = argument;
        } else if (functor_.empty() && ++classes_ <= most_classes &&
                   is_functor(argument, is_first)) {
            functor_ = argument;
        }
    }

    static constexpr int most_classes = 16;  // each costs a search through the whole type

    std::string_view type_;
    bool is_hidden_;  // in a scope that is not meant for the framework's users
    std::string_view framework_;
    std::string_view users_lambda_;
    std::string_view functor_;
    std::string_view own_lambda_;
    std::string_view wrapped_;
    int classes_ = 0;
};

}  // namespace

LaunchedCode launched_code(std::string_view type) {
    LaunchedCode found;
    for (int left = most_frameworks; left > 0 && holds(type, "<"); --left) {
        const Parts scopes = scopes_of(type);
        if (const std::string_view function = launched_function(scopes); !function.empty())
            return {function, found.is_in_framework};
        const LaunchedCode inner = Search(type, scopes).result();
        if (inner.name.empty()) break;
        found = {inner.name, found.is_in_framework || inner.is_in_framework};
        type = inner.name;
    }
    return found;
}

}  // namespace zeshim
