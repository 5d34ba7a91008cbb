# What the wheel has beside the Python package: the executable, and the module that starts it.
set(home _tpczip_executable)
set_target_properties(tpczip PROPERTIES INSTALL_RPATH "$ORIGIN/lib" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tpczip DESTINATION ${home})
install(FILES packaging/wheel/launcher.py DESTINATION ${home} RENAME __init__.py)

# Of the routes to Kokkos, only `debian` leaves shared libraries in the cache: Kokkos, and a C library with its loader.
set(debian "${kokkos_prefix}/root/usr")
if(kokkos_prefix AND EXISTS "${debian}")
  set(folder "${debian}/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
  # Its own options and full paths would leave the cache on the executable's search path.
  set_target_properties(Kokkos::kokkos PROPERTIES
    INTERFACE_LINK_LIBRARIES "kokkoscore;kokkoscontainers;${CMAKE_DL_LIBS}"
    INTERFACE_LINK_OPTIONS "-fopenmp;-L${folder};LINKER:--allow-shlib-undefined,--disable-new-dtags")

  file(GLOB sonames RELATIVE "${folder}" "${folder}/*.so.?" "${folder}/libkokkosco*.so.?.?")
  foreach(soname IN LISTS sonames)
    file(REAL_PATH "${folder}/${soname}" library)  # A wheel cannot hold links.
    install(PROGRAMS "${library}" DESTINATION ${home}/lib RENAME ${soname})
  endforeach()
  install(DIRECTORY "${debian}/share/doc/" DESTINATION ${home}/lib/licences FILES_MATCHING PATTERN copyright)
endif()
