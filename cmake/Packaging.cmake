# What `cmake --install` and `cpack` deliver.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set_target_properties(tpczip PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tpczip)
install(TARGETS tpczip_core tpczip_io tpczip_jobs tpczip_config tpczip_simulate EXPORT tpczipTargets)
install(DIRECTORY core/include/ io/include/ jobs/include/ config/include/ simulate/include/ DESTINATION include)
install(DIRECTORY config/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/tpczip/config)
install(FILES config/job.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/tpczip/config)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/tpczip)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tpczip)
install(EXPORT tpczipTargets NAMESPACE tpczip:: DESTINATION ${package_folder})
configure_package_config_file(cmake/tpczipConfig.cmake.in tpczipConfig.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(tpczipConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/tpczipConfig.cmake" "${PROJECT_BINARY_DIR}/tpczipConfigVersion.cmake"
  DESTINATION ${package_folder})

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME "tpczip-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "^${PROJECT_SOURCE_DIR}/build/")
include(CPack)
