// By default OpenMP's idle threads spin, which on busy cores costs many times the work. It reads its policy once, while
// it is loaded. So the program starts itself again with the variable set, before any library has been initialised.

#include <alloca.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <cstddef>

#if defined(_OPENMP) && defined(__GLIBC__)

namespace tpczip::app {
namespace {

// Neither the C library nor a sanitizer is ready yet, so this calls as little as it can.
[[gnu::no_sanitize("address", "thread", "undefined")]] void restartWithPassiveThreads(int /*argc*/, char** argv,
                                                                                      char** variables) {
  static char policy[] = "OMP_WAIT_POLICY=passive";  // NOLINT(modernize-avoid-c-arrays)
  std::size_t count = 0;
  for (; variables[count] != nullptr; ++count) {
    std::size_t at = 0;
    while (policy[at] != '=' && variables[count][at] == policy[at]) ++at;
    if (policy[at] == '=' && variables[count][at] == '=') return;
  }
  auto* const extended = static_cast<char* volatile*>(alloca((count + 2) * sizeof(char*)));
  extended[0] = policy;
  for (std::size_t index = 0; index <= count; ++index) extended[index + 1] = variables[index];
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  execve(reinterpret_cast<const char*>(getauxval(AT_EXECFN)), argv, const_cast<char* const*>(extended));
}

[[gnu::used, gnu::section(".preinit_array")]] const auto kBeforeAllLibraries = restartWithPassiveThreads;

}  // namespace
}  // namespace tpczip::app

#endif
