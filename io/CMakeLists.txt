find_package(HDF5 1.10.7 REQUIRED COMPONENTS C GLOBAL)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(codecs REQUIRED libdeflate libzstd liblz4 liblzma)
find_path(LZF_INCLUDE_DIR lzf.h PATH_SUFFIXES liblzf REQUIRED)
find_library(LZF_LIBRARY lzf REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(tpczip_io STATIC ${sources})
add_library(tpczip::io ALIAS tpczip_io)
set_target_properties(tpczip_io PROPERTIES EXPORT_NAME io POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(tpczip_io PRIVATE TPCZIP_WRITER_VERSION="${PROJECT_VERSION}")
# The private headers in src/ are visible inside this build and are never installed.
target_include_directories(tpczip_io PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${CMAKE_CURRENT_SOURCE_DIR}/internal;${CMAKE_CURRENT_SOURCE_DIR}/src>"
  $<INSTALL_INTERFACE:include>)
target_include_directories(tpczip_io SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
target_link_libraries(tpczip_io INTERFACE $<BUILD_INTERFACE:hdf5::hdf5> PUBLIC $<BUILD_INTERFACE:tpczip_core_internal>)
# The compression libraries are linked by their paths, so that users of the installed package need no pkg-config.
target_link_libraries(tpczip_io PUBLIC tpczip::core PRIVATE hdf5::hdf5 Threads::Threads ${codecs_LINK_LIBRARIES} "${LZF_LIBRARY}")
target_include_directories(tpczip_io SYSTEM PRIVATE ${codecs_INCLUDE_DIRS} "${LZF_INCLUDE_DIR}")

# A parallel HDF5's headers include MPI's, although tpczip uses none of that.
if(HDF5_IS_PARALLEL)
  find_package(MPI REQUIRED COMPONENTS C GLOBAL)
  target_link_libraries(tpczip_io PUBLIC $<BUILD_INTERFACE:MPI::MPI_C>)
  target_compile_definitions(tpczip_io PUBLIC "$<BUILD_INTERFACE:OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX>")
endif()
tpczip_exact_float(src/ctf/symbol_table.cpp)
