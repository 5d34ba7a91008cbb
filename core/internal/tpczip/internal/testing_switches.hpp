#pragma once

namespace tpczip::detail {

/// Ways to make a CPU run take the paths of other hardware. None changes a result.
struct TestingSwitches {
  /// TPCZIP_TEST_SEPARATE_MIRRORS=1: mirrors are copies, and reused memory is poisoned, so a forgotten copy shows.
  /// `compress` also gives its pages back, as for a large frame.
  bool separateMirrors = false;
  /// TPCZIP_TEST_VECTOR_BITS=128 or 256: no wider instructions are chosen at run time.
  int mostVectorBits = 0;
  /// TPCZIP_TEST_TEAM_SIZE=N: the threads in a team of the `team` kernels. 0 lets the back end choose.
  int teamSize = 0;
  /// TPCZIP_TEST_GPUS=N: the batch driver acts as on a node with N GPUs of 1 GiB.
  int gpus = 0;
};

/// Read from the environment at the first call. Tests may change it between calls of the library.
TestingSwitches& testingSwitches();

}  // namespace tpczip::detail
