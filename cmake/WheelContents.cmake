# What the wheel has beside the Python package: the executable, and the module that starts it.
set(home _tpczip_executable)
set_target_properties(tpczip PROPERTIES INSTALL_RPATH "$ORIGIN/lib" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tpczip DESTINATION ${home})
install(FILES packaging/wheel/launcher.py DESTINATION ${home} RENAME __init__.py)

# Of the routes to Kokkos, only `debian` leaves shared libraries in the cache: Kokkos, and a C library with its loader.
set(debian "${kokkos_prefix}/root/usr")
if(kokkos_prefix AND EXISTS "${debian}")
  # Its own options would have the executable load them from there.
  set_target_properties(Kokkos::kokkos PROPERTIES
    INTERFACE_LINK_OPTIONS "-fopenmp;LINKER:--allow-shlib-undefined,--disable-new-dtags")

  set(folder "${debian}/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
  file(GLOB sonames RELATIVE "${folder}" "${folder}/*.so.?" "${folder}/libkokkosco*.so.?.?")
  foreach(soname IN LISTS sonames)
    file(REAL_PATH "${folder}/${soname}" library)  # A wheel cannot hold links.
    install(PROGRAMS "${library}" DESTINATION ${home}/lib RENAME ${soname})
  endforeach()
  install(DIRECTORY "${debian}/share/doc/" DESTINATION ${home}/lib/licences FILES_MATCHING PATTERN copyright)
endif()
