// By default OpenMP's idle threads spin, which on busy cores costs many times the work. It reads its policy once, while
// it is loaded. Before that the environment cannot grow, and starting the program again would load every library twice.
// So the policy borrows the place of a variable that no library needs while it is loaded.

#include <cstdlib>

#if defined(_OPENMP) && defined(__GLIBC__)

namespace tpczip::app {
namespace {

char* displaced = nullptr;

// Neither the C library nor a sanitizer is ready yet, so these two call nothing.
[[gnu::no_sanitize("address", "thread", "undefined")]] char** findVariable(char** variables, const char* start) {
  for (; *variables != nullptr; ++variables) {
    std::size_t at = 0;
    while (start[at] != '\0' && (*variables)[at] == start[at]) ++at;
    if (start[at] == '\0') return variables;
  }
  return nullptr;
}

[[gnu::no_sanitize("address", "thread", "undefined")]] void setPassiveThreads(int /*argc*/, char** /*argv*/,
                                                                              char** variables) {
  static char policy[] = "OMP_WAIT_POLICY=passive";  // NOLINT(modernize-avoid-c-arrays)
  if (findVariable(variables, "OMP_WAIT_POLICY=") != nullptr) return;
  char** place = findVariable(variables, "PWD=");
  if (place == nullptr) place = findVariable(variables, "PATH=");
  if (place == nullptr) return;
  displaced = *place;
  *place = policy;
}

[[gnu::used, gnu::section(".preinit_array")]] const auto kBeforeAllLibraries = setPassiveThreads;

[[gnu::constructor]] void restoreDisplaced() {
  if (displaced != nullptr) putenv(displaced);
}

}  // namespace
}  // namespace tpczip::app

#endif
