find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(peers REQUIRED IMPORTED_TARGET libzstd libdeflate)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_executable(tpczip_perf ${sources})
target_compile_definitions(tpczip_perf PRIVATE
  TPCZIP_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
target_link_libraries(tpczip_perf PRIVATE tpczip::io tpczip_core_private tpczip_simulate benchmark::benchmark CLI11::CLI11 PkgConfig::peers)
