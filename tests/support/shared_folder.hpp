#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

namespace tpczip::test {

/// The sample frames and O2's golden output: $TPCZIP_SHARED, or `shared` beside the checkout, where tests start.
inline std::filesystem::path sharedFolder() {
  const char* chosen = std::getenv("TPCZIP_SHARED");
  return std::filesystem::absolute(chosen != nullptr ? chosen : "../shared");
}

}  // namespace tpczip::test

#define TPCZIP_SKIP_WITHOUT_SHARED()                                \
  if (!std::filesystem::is_directory(tpczip::test::sharedFolder())) \
  GTEST_SKIP() << tpczip::test::sharedFolder() << " is absent"
