tpczip_add_tests(simulate)
target_include_directories(simulate_tests PRIVATE ../../simulate/src)
