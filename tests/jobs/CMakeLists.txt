tpczip_add_tests(jobs tpczip::jobs)
