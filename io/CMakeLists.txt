find_package(HDF5 1.10.7 REQUIRED COMPONENTS C GLOBAL)
find_package(Threads REQUIRED)
pkg_check_modules(codecs REQUIRED libdeflate libzstd liblz4 liblzma)
find_path(LZF_INCLUDE_DIR lzf.h PATH_SUFFIXES liblzf REQUIRED)
find_library(LZF_LIBRARY lzf REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(tpczip_io STATIC ${sources})
add_library(tpczip::io ALIAS tpczip_io)
set_target_properties(tpczip_io PROPERTIES EXPORT_NAME io POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(tpczip_io PRIVATE TPCZIP_WRITER_VERSION="${PROJECT_VERSION}")
target_include_directories(tpczip_io PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_include_directories(tpczip_io SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
# The compression libraries are linked by their paths, so that users of the installed package need no pkg-config.
target_link_libraries(tpczip_io PUBLIC tpczip::core PRIVATE hdf5::hdf5 Threads::Threads ${codecs_LINK_LIBRARIES} "${LZF_LIBRARY}")
target_include_directories(tpczip_io SYSTEM PRIVATE ${codecs_INCLUDE_DIRS} "${LZF_INCLUDE_DIR}")

# Neither of these is installed. The first is for jobs. Only the tests and the benchmarks may link the second.
add_library(tpczip_io_internal INTERFACE)
target_include_directories(tpczip_io_internal INTERFACE internal)
target_link_libraries(tpczip_io_internal INTERFACE tpczip_core_internal)
add_library(tpczip_io_private INTERFACE)
target_include_directories(tpczip_io_private INTERFACE src)
target_link_libraries(tpczip_io_private INTERFACE tpczip_io_internal hdf5::hdf5)
target_link_libraries(tpczip_io PRIVATE $<BUILD_INTERFACE:tpczip_io_private>)

# A parallel HDF5's headers include MPI's, although tpczip uses none of that.
if(HDF5_IS_PARALLEL)
  find_package(MPI REQUIRED COMPONENTS C GLOBAL)
  target_link_libraries(tpczip_io_private INTERFACE MPI::MPI_C)
  target_compile_definitions(tpczip_io_private INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()
tpczip_exact_float(src/ctf/rans_loops.cpp src/ctf/symbol_table.cpp)
# xxHash is compiled into this file, and its forced inlining fails with -Og.
set_source_files_properties(src/system/hash.cpp PROPERTIES COMPILE_OPTIONS -O3)
