find_package(HDF5 1.10.7 REQUIRED COMPONENTS C GLOBAL)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libdeflate REQUIRED libdeflate)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(tpczip_io STATIC ${sources})
add_library(tpczip::io ALIAS tpczip_io)
set_target_properties(tpczip_io PROPERTIES EXPORT_NAME io POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(tpczip_io PRIVATE TPCZIP_WRITER_VERSION="${PROJECT_VERSION}")
# The private headers in src/ are visible inside this build and are never installed.
target_include_directories(tpczip_io PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${CMAKE_CURRENT_SOURCE_DIR}/src>"
  $<INSTALL_INTERFACE:include>)
target_include_directories(tpczip_io SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
target_link_libraries(tpczip_io INTERFACE $<BUILD_INTERFACE:hdf5::hdf5>)
# libdeflate is linked by its path, so that users of the installed package need no pkg-config.
target_link_libraries(tpczip_io PUBLIC tpczip::core PRIVATE hdf5::hdf5 Threads::Threads ${libdeflate_LINK_LIBRARIES})
target_include_directories(tpczip_io SYSTEM PRIVATE ${libdeflate_INCLUDE_DIRS})
tpczip_exact_float(src/ctf/symbol_table.cpp)
