# Run by scripts/check/flags.
add_executable(columns_main EXCLUDE_FROM_ALL columns_main.cpp)
target_link_libraries(columns_main PRIVATE tpczip::core)
