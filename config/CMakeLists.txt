find_package(nlohmann_json 3.11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(tpczip_config STATIC ${sources})
# Only the plain settings of core and of the simulator are used, so the parser builds and is fuzzed without Kokkos.
target_include_directories(tpczip_config PUBLIC include $<TARGET_PROPERTY:tpczip_simulate,SOURCE_DIR>/include)
target_link_libraries(tpczip_config PUBLIC tpczip_core_internal nlohmann_json::nlohmann_json)
