# Kokkos Kernels' sort takes as long to compile as all the rest of core, so in a unity build it stays a unit of its own.
get_target_property(core_sources tpczip_core SOURCES)
foreach(source IN LISTS core_sources)
  file(STRINGS "${source}" includes REGEX "^#include <KokkosSparse")
  if(includes)
    set_source_files_properties("${source}" TARGET_DIRECTORY tpczip_core PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endforeach()
