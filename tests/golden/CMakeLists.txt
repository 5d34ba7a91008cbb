tpczip_add_tests(golden tpczip::io)
target_sources(golden_tests PRIVATE ../core/codec_calls.cpp)
