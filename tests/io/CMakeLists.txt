tpczip_add_tests(io tpczip::io tpczip_io_private)
# So that HDF5's calls, too, reach the stand-ins in system_faults.cpp.
set_target_properties(io_tests PROPERTIES ENABLE_EXPORTS ON)
