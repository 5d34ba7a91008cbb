# Under `pip install`, does what scripts/build does before it calls CMake. It comes before project(), which needs a compiler.
execute_process(COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/scripts/lib/wheel-tools" ${TPCZIP_BACK_END}
  OUTPUT_VARIABLE tools OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "tpczip cannot be built: the line above says what is missing")
endif()
list(POP_FRONT tools jobs kokkos_prefix)

set_property(GLOBAL PROPERTY JOB_POOLS compilers=${jobs})
set(CMAKE_JOB_POOL_COMPILE compilers)

# An earlier build in this folder may have taken another route.
unset(Kokkos_DIR CACHE)
unset(KokkosKernels_DIR CACHE)
if(kokkos_prefix)
  set(Kokkos_ROOT "${kokkos_prefix}")
  set(KokkosKernels_ROOT "${kokkos_prefix}")
endif()

# Kokkos puts a launcher of its own in front of nvcc.
find_program(TPCZIP_CCACHE ccache)
if(TPCZIP_CCACHE AND NOT TPCZIP_BACK_END STREQUAL "CUDA" AND NOT DEFINED ENV{CMAKE_CXX_COMPILER_LAUNCHER})
  set(CMAKE_CXX_COMPILER_LAUNCHER
    env "CCACHE_BASEDIR=${CMAKE_CURRENT_SOURCE_DIR}" CCACHE_NOHASHDIR=1 "${TPCZIP_CCACHE}")
endif()
