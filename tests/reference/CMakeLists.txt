tpczip_add_tests(reference)
target_include_directories(reference_tests PRIVATE ../../simulate/src)
