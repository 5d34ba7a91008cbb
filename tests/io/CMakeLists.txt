find_package(HDF5 REQUIRED COMPONENTS C)
tpczip_add_tests(io tpczip::io hdf5::hdf5 ${CMAKE_DL_LIBS})
# HDF5's calls of flock and the library's of pwrite reach the stand-ins in system_faults.cpp.
set_target_properties(io_tests PROPERTIES ENABLE_EXPORTS ON)
