find_package(GTest REQUIRED)

# Test code gains nothing from optimisation and compiles much faster without it.
add_compile_options(-O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(tpczip_test_support STATIC ${support_sources})
target_include_directories(tpczip_test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(tpczip_test_support PUBLIC tpczip::core tpczip_core_private tpczip_simulate GTest::gmock)

# Builds <name>_tests from the .cpp files of the calling folder, linked to the libraries that follow the name.
function(tpczip_add_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE tpczip_test_support ${ARGN})
  add_test(NAME ${name} COMMAND ${name}_tests WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder "${suite}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
