#include "cli/kokkos_flags.hpp"

#include <span>
#include <string_view>

namespace tpczip::app {

SplitCall splitOffKokkosFlags(int argc, const char* const* argv) {
  constexpr std::string_view kThreadsFlag = "--kokkos-num-threads=";
  SplitCall call;
  bool flagsHaveEnded = false;
  for (const char* const word : std::span(argv, static_cast<std::size_t>(argc))) {
    const std::string_view text = word;
    flagsHaveEnded = flagsHaveEnded || text == "--";
    if (flagsHaveEnded || !text.starts_with("--kokkos-")) {
      call.own.push_back(word);
    } else if (text.starts_with(kThreadsFlag)) {
      call.threads = text.substr(kThreadsFlag.size());
    } else {
      call.kokkos.emplace_back(text);
    }
  }
  return call;
}

}  // namespace tpczip::app
