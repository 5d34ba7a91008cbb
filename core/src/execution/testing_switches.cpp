#include "tpczip/internal/testing_switches.hpp"

#include <cstdlib>

namespace tpczip::detail {
namespace {

int numberInEnvironment(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10)) : 0;
}

}  // namespace

TestingSwitches& testingSwitches() {
  static TestingSwitches switches{
      numberInEnvironment("TPCZIP_TEST_SEPARATE_MIRRORS") != 0, numberInEnvironment("TPCZIP_TEST_VECTOR_BITS"),
      numberInEnvironment("TPCZIP_TEST_TEAM_SIZE"), numberInEnvironment("TPCZIP_TEST_GPUS")};
  return switches;
}

}  // namespace tpczip::detail
