# The flags for IEEE 754 arithmetic as it is written, whatever flags come before. See exact_float.hpp.
# No value depends on errno or on traps, and without them loops can be vectorised.
set(TPCZIP_EXACT_FLOAT_FLAGS -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-lto)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND TPCZIP_EXACT_FLOAT_FLAGS -mfpmath=sse)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND (Kokkos_ENABLE_HIP OR Kokkos_ENABLE_CUDA))
  list(APPEND TPCZIP_EXACT_FLOAT_FLAGS -fno-gpu-flush-denormals-to-zero -fno-gpu-approx-transcendentals)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM")
  list(PREPEND TPCZIP_EXACT_FLOAT_FLAGS -fp-model=precise -Wno-overriding-option)
  list(APPEND TPCZIP_EXACT_FLOAT_FLAGS -no-ftz)
endif()
if(Kokkos_ENABLE_SYCL)
  list(APPEND TPCZIP_EXACT_FLOAT_FLAGS -foffload-fp32-prec-div -foffload-fp32-prec-sqrt)
endif()
if(Kokkos_ENABLE_HIP)
  list(APPEND TPCZIP_EXACT_FLOAT_FLAGS -fhip-fp32-correctly-rounded-divide-sqrt)
endif()

# Compiles the given sources with them, each as a unit of its own. The preset `inspect` only lists units.
function(tpczip_exact_float)
  if(NOT CMAKE_BUILD_TYPE STREQUAL "Inspect")
    set_source_files_properties(${ARGN} PROPERTIES
      COMPILE_OPTIONS "${TPCZIP_EXACT_FLOAT_FLAGS}" SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endfunction()

# scripts/check/flags asks for them with `cmake -P`.
if(CMAKE_SCRIPT_MODE_FILE)
  execute_process(COMMAND "${CMAKE_COMMAND}" -E echo ${TPCZIP_EXACT_FLOAT_FLAGS})
endif()
