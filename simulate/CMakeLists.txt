file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(tpczip_simulate STATIC ${sources})
set_target_properties(tpczip_simulate PROPERTIES EXPORT_NAME simulate POSITION_INDEPENDENT_CODE ON)
target_include_directories(tpczip_simulate PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${CMAKE_CURRENT_SOURCE_DIR}/internal>")
target_link_libraries(tpczip_simulate PUBLIC tpczip::core PRIVATE $<BUILD_INTERFACE:tpczip_core_internal>)
