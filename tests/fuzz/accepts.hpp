#pragma once

#include "tpczip/error.hpp"

namespace tpczip::test {

/// A refusal is a right answer. Any other exception ends the fuzzer.
template <class Work>
bool accepts(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace tpczip::test
