tpczip_add_tests(reference)
