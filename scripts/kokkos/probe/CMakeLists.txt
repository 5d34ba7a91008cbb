# Configures only if this machine already has a Kokkos and a Kokkos Kernels that tpczip can use.
cmake_minimum_required(VERSION 3.25)
project(probe CXX)
find_package(Kokkos 4.5 REQUIRED)
find_package(KokkosKernels REQUIRED)
if(BACK_END AND NOT Kokkos_ENABLE_${BACK_END})
  message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} has no ${BACK_END} back end")
endif()
