# scripts/gpu-check compares what this prints on a GPU with what it prints on the CPU.
add_executable(column_digests column_digests.cpp)
target_link_libraries(column_digests PRIVATE tpczip::io)
