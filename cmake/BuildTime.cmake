# What keeps the build short. The wheel is built in the same way, so that ccache can serve one from the other.

# Most files take less time to compile than the headers of Kokkos and of the JSON library take to read and instantiate,
# so a dozen files share one unit. Larger units would leave cores idle, and make each edit slow to rebuild.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile several files as one unit")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12 CACHE STRING "The files in one unit, or 0 for a whole target")
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-subobject-linkage)  # It takes the included .cpp files for headers.
endif()

# Call it once the product's targets exist.
function(tpczip_choose_optimisation)
  # These work once for a job, a file or a frame, so more optimisation would cost time and gain none.
  foreach(target IN ITEMS tpczip tpczip_jobs tpczip_config)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1> $<$<CONFIG:Sanitizers>:-O0>)
  endforeach()
  # Of their files, only this one loops over clusters.
  set_source_files_properties("${PROJECT_SOURCE_DIR}/jobs/src/statistics/entropy.cpp" TARGET_DIRECTORY tpczip_jobs
    PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release,Sanitizers>:-O3>)
  # Kernels make temporaries for each View access and vector operation. Tracking their scopes trebles the code.
  target_compile_options(tpczip_core PRIVATE "$<$<CONFIG:Sanitizers>:-O2;-fno-sanitize-address-use-after-scope>")
endfunction()
