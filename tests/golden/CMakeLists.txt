tpczip_add_tests(golden tpczip::io tpczip_io_private)
