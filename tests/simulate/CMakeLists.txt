tpczip_add_tests(simulate)
