file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(tpczip_simulate STATIC ${sources})
target_include_directories(tpczip_simulate PUBLIC include)
target_link_libraries(tpczip_simulate PUBLIC tpczip::core PRIVATE tpczip_core_internal)
