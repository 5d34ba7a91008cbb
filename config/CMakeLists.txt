find_package(nlohmann_json 3.11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(tpczip_config STATIC ${sources})
# Only core's plain settings are used, so the parser builds and is fuzzed without Kokkos.
target_include_directories(tpczip_config PUBLIC include
  $<TARGET_PROPERTY:tpczip_core,SOURCE_DIR>/include $<TARGET_PROPERTY:tpczip_core,SOURCE_DIR>/src)
target_link_libraries(tpczip_config PUBLIC nlohmann_json::nlohmann_json)
