tpczip_add_tests(golden tpczip::io)
