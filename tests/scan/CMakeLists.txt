tpczip_add_tests(scan)
# One test scans more than 2^31 elements, and races show best at full speed.
target_compile_options(scan_tests PRIVATE -O2)

# On a CPU a team needs as many threads as it has members; tests skip the teams that do not fit.
set_tests_properties(scan PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=2")
add_test(NAME scan_teams_to_8 COMMAND scan_tests --gtest_filter=Shapes/*-*_32_*)
set_tests_properties(scan_teams_to_8 PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=16;OMP_WAIT_POLICY=passive")
add_test(NAME scan_teams_of_32 COMMAND scan_tests --gtest_filter=Shapes/*_32_*)
set_tests_properties(scan_teams_of_32 PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=64;OMP_WAIT_POLICY=passive")
add_test(NAME scan_on_one_core COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/on-one-core" $<TARGET_FILE:scan_tests> --gtest_filter=ScanUnderLoad.*)
set_tests_properties(scan_on_one_core PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=32;OMP_WAIT_POLICY=passive")
