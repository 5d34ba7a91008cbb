# Stands in for Debian's own package file, which names absolute paths.
set(Kokkos_ENABLE_OPENMP ON)
if(TARGET Kokkos::kokkos)
  return()
endif()
get_filename_component(_root "${CMAKE_CURRENT_LIST_DIR}/../../../root/usr" ABSOLUTE)
set(_lib "${_root}/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
file(GLOB _loader "${_lib}/ld-linux-*.so.*")
add_library(Kokkos::kokkos INTERFACE IMPORTED)
set_target_properties(Kokkos::kokkos PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${_root}/include/kokkos"
  INTERFACE_COMPILE_FEATURES cxx_std_20
  INTERFACE_COMPILE_OPTIONS -fopenmp
  INTERFACE_LINK_LIBRARIES "${_lib}/libkokkoscore.so;${_lib}/libkokkoscontainers.so;${CMAKE_DL_LIBS}"
  INTERFACE_LINK_OPTIONS
    "-fopenmp;LINKER:--allow-shlib-undefined,--disable-new-dtags,-rpath,${_lib},--dynamic-linker,${_loader}")
