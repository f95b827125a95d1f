# Installing: the CMake package, and CPack archives of it. Every path is relative, so a prefix can be moved.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/forgery)

install(TARGETS forgery EXPORT ForgeryTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT ForgeryTargets NAMESPACE forgery:: DESTINATION ${package_folder})
install(DIRECTORY include/forgery TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
if(FORGERY_BUILD_COMMAND)
  set_target_properties(forgery_command PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
  install(TARGETS forgery_command)
endif()

# A shared library has linked its codecs already; only a static one leaves that to the application.
if(BUILD_SHARED_LIBS)
  set(FORGERY_DEPENDENCIES "")
endif()
configure_package_config_file(cmake/forgeryConfig.cmake.in forgeryConfig.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(forgeryConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/forgeryConfig.cmake ${PROJECT_BINARY_DIR}/forgeryConfigVersion.cmake
        DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  include(CPack)
endif()
