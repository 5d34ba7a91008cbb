find_package(nlohmann_json 3.11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(tpczip_config STATIC ${sources})
set_target_properties(tpczip_config PROPERTIES EXPORT_NAME config POSITION_INDEPENDENT_CODE ON)
# Only the plain settings of core and of the simulator are used, so the parser builds and is fuzzed without Kokkos.
target_include_directories(tpczip_config PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/simulate/include>")
target_link_libraries(tpczip_config PRIVATE $<BUILD_INTERFACE:tpczip_config_internal>)

# For jobs and the tests. It is not installed.
add_library(tpczip_config_internal INTERFACE)
target_include_directories(tpczip_config_internal INTERFACE internal)
target_link_libraries(tpczip_config_internal INTERFACE tpczip_core_internal nlohmann_json::nlohmann_json)
