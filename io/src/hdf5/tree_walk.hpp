#pragma once

#include <functional>

#include "hdf5/objects.hpp"

namespace tpczip::detail {

/// Each call gets the path of what was found.
struct TreeVisitor {
  std::function<void(const std::string&, const Handle&)> object;
  /// A soft or external link, which is not followed.
  std::function<void(const std::string&, const Link&)> link = [](const std::string&, const Link&) {};
  /// A hard link to an object that was visited under the second path.
  std::function<void(const std::string&, const std::string&)> alias = [](const std::string&, const std::string&) {};
  /// Is asked before `object`. False passes over the object and all below it.
  std::function<bool(const std::string&, const Handle&)> enters = [](const std::string&, const Handle&) {
    return true;
  };
};

/// Visits `top`, which is called `path`, and all below it: depth first, members in byte order. Errors name the path.
void walkTree(const Handle& top, const std::string& path, const TreeVisitor& visitor);

}  // namespace tpczip::detail
