find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(tpczip_jobs STATIC ${sources})
add_library(tpczip::jobs ALIAS tpczip_jobs)
set_target_properties(tpczip_jobs PROPERTIES EXPORT_NAME jobs POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(tpczip_jobs PRIVATE TPCZIP_VERSION="${PROJECT_VERSION}")
target_include_directories(tpczip_jobs PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE src)
target_link_libraries(tpczip_jobs PUBLIC tpczip::io tpczip_config
  PRIVATE tpczip_simulate Threads::Threads "$<BUILD_INTERFACE:tpczip_io_internal;tpczip_config_internal>")
