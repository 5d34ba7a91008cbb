tpczip_add_tests(core tpczip::io)
# It has copies of core's kernels, which the linker may take in their place.
set_source_files_properties(row_sort_test.cpp PROPERTIES COMPILE_OPTIONS -O1)
set_tests_properties(core PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=2;OMP_WAIT_POLICY=passive")

# The same tests on the paths that other hardware takes.
function(tpczip_rerun_core name environment filter)
  add_test(NAME core_${name} COMMAND core_tests --gtest_filter=${filter} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(core_${name} PROPERTIES ENVIRONMENT "OMP_WAIT_POLICY=passive;${environment}")
endfunction()
tpczip_rerun_core(separate_mirrors "OMP_NUM_THREADS=1;TPCZIP_TEST_SEPARATE_MIRRORS=1" "-*Large*")
tpczip_rerun_core(baseline_cpu "OMP_NUM_THREADS=7;TPCZIP_TEST_VECTOR_BITS=128" "Shapes*:Frozen*:HostSort*:Refit*")
tpczip_rerun_core(avx2 "OMP_NUM_THREADS=2;TPCZIP_TEST_VECTOR_BITS=256" "Shapes*:Frozen*:Ans*:HostSort*:Refit*")
# The coder's two threads wait for each other at every word, so they need both cores.
tpczip_rerun_core(teams_of_2 "OMP_NUM_THREADS=2;TPCZIP_TEST_TEAM_SIZE=2" "Shapes.AgreeWhereATeamCodes*:Ans.SymbolsThat*:Refit.Both*")
set_tests_properties(core_teams_of_2 PROPERTIES RUN_SERIAL ON)
# With more threads than cores, barriers are slow. So the slowest runs leave out the frames with clusters in every row.
set(dense "*Simulated*:*O2sModel")
tpczip_rerun_core(teams_of_3 "OMP_NUM_THREADS=3;TPCZIP_TEST_TEAM_SIZE=3" "Shapes*:Frozen.VersionOne*$<$<CONFIG:Sanitizers>:-${dense}>")
foreach(size IN ITEMS 8 32)
  tpczip_rerun_core(teams_of_${size} "OMP_NUM_THREADS=${size};TPCZIP_TEST_TEAM_SIZE=${size}" "Shapes*-${dense}")
endforeach()
