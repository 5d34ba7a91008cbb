# A project of its own: cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=<where tpczip is installed>
cmake_minimum_required(VERSION 3.25)
project(tpczip_examples CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(tpczip 2.0 REQUIRED)
endif()

add_executable(round_trip round_trip.cpp)
target_link_libraries(round_trip PRIVATE tpczip::core)

add_executable(compress_file compress_file.cpp)
target_link_libraries(compress_file PRIVATE tpczip::io)

add_executable(send_frames send_frames.cpp)
target_link_libraries(send_frames PRIVATE tpczip::io)

add_executable(receive_frames receive_frames.cpp)
target_link_libraries(receive_frames PRIVATE tpczip::core)

add_executable(read_clusters read_clusters.cpp)
target_link_libraries(read_clusters PRIVATE tpczip::jobs)

add_executable(run_job run_job.cpp)
target_link_libraries(run_job PRIVATE tpczip::jobs)
