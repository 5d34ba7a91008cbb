# Debian's Kokkos Kernels, used as headers only.
if(TARGET Kokkos::kokkoskernels)
  return()
endif()
get_filename_component(_root "${CMAKE_CURRENT_LIST_DIR}/../../../root/usr" ABSOLUTE)
add_library(Kokkos::kokkoskernels INTERFACE IMPORTED)
set_target_properties(Kokkos::kokkoskernels PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${_root}/include/trilinos"
  INTERFACE_LINK_LIBRARIES Kokkos::kokkos)
