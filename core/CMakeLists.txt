file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(tpczip_core STATIC ${sources})
add_library(tpczip::core ALIAS tpczip_core)
set_target_properties(tpczip_core PROPERTIES EXPORT_NAME core POSITION_INDEPENDENT_CODE ON)
target_compile_features(tpczip_core PUBLIC cxx_std_20)
target_include_directories(tpczip_core
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE internal src)
target_link_libraries(tpczip_core PUBLIC Kokkos::kokkos PRIVATE Kokkos::kokkoskernels ${highway_LINK_LIBRARIES})
target_include_directories(tpczip_core SYSTEM PRIVATE ${highway_INCLUDE_DIRS})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # The narrowest vectors need it, and so does the `team` shape, which has only those on a CPU.
  target_compile_options(tpczip_core PRIVATE -msse4.2)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # GCC's generic tuning makes poor AVX2 copies of the kernels. Tuning adds no instruction that a processor may lack.
  # The second option has it load a vector of constants, where it would build one from an integer inside the loop.
  target_compile_options(tpczip_core PRIVATE -mtune=znver3 -mtune-ctrl=^inter_unit_moves_to_vec)
  # The coder has many more values than there are registers, so the order of its instructions decides how many spill.
  set_source_files_properties(src/coders/method2/block_encoding.cpp PROPERTIES COMPILE_OPTIONS "-fschedule-insns;-fsched-pressure")
  set_source_files_properties(src/coders/method2/block_decoding.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-reassoc)
endif()
tpczip_exact_float(src/models/o2/o2_kernels.cpp src/reference/o2_follower.cpp src/skim/skim.cpp)
# The fit's results have NaN, which fast math would not keep.
tpczip_exact_float(src/refit/refit.cpp)

# Neither of these is installed. Only the tests and the benchmarks may link the second.
add_library(tpczip_core_internal INTERFACE)
target_include_directories(tpczip_core_internal INTERFACE include internal)
add_library(tpczip_core_private INTERFACE)
target_include_directories(tpczip_core_private INTERFACE include internal src)
foreach(target IN ITEMS tpczip_core_internal tpczip_core_private)
  target_include_directories(${target} SYSTEM INTERFACE ${highway_INCLUDE_DIRS})
endforeach()
