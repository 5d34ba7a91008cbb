# These tests run the executable itself, from pytest.
if(NOT DEFINED ENV{TPCZIP_PYTHON})
  find_program(TPCZIP_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
else()
  set(TPCZIP_TEST_PYTHON "$ENV{TPCZIP_PYTHON}")
endif()

add_library(faulty_disk MODULE faulty_disk.c)

set(environment "TPCZIP=$<TARGET_FILE:tpczip>" "TPCZIP_FAULTY_DISK=$<TARGET_FILE:faulty_disk>" PYTHONDONTWRITEBYTECODE=1)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  list(APPEND environment TPCZIP_SANITIZED=1)
endif()

file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
  get_filename_component(name "${module}" NAME_WE)
  string(REPLACE "test_" "app_" name "${name}")
  add_test(NAME ${name} COMMAND "${TPCZIP_TEST_PYTHON}" -m pytest -q -p no:cacheprovider "${module}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
