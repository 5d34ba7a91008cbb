#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tpczip::app {

/// A command line, with the flags that every Kokkos program takes set apart.
struct SplitCall {
  std::vector<const char*> own;  ///< With the program's name.
  std::vector<std::string> kokkos;
  std::optional<std::string> threads;  ///< The value of --kokkos-num-threads, which is not among the others.
};

SplitCall splitOffKokkosFlags(int argc, const char* const* argv);

}  // namespace tpczip::app
