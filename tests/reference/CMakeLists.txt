tpczip_add_tests(reference)
target_sources(reference_tests PRIVATE ../core/codec_calls.cpp)
