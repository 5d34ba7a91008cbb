tpczip_add_tests(golden tpczip::io tpczip_io_private)
target_sources(golden_tests PRIVATE ../io/plain_hdf5.cpp)
