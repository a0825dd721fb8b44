# Two components: `runtime` is all that generated code needs, and `generator` is the program.
# The directories are fixed, as the program looks for its Clang module in ../lib.
include(CMakePackageConfigHelpers)
set(package lib/cmake/vitgen)

install(TARGETS vitgen_runtime EXPORT vitgenRuntimeTargets
  ARCHIVE DESTINATION lib COMPONENT runtime INCLUDES DESTINATION include)
install(DIRECTORY runtime/include/vitgen DESTINATION include COMPONENT runtime)
install(EXPORT vitgenRuntimeTargets NAMESPACE vitgen:: DESTINATION ${package} COMPONENT runtime)
if(TARGET vitgen_cuda)
  install(TARGETS vitgen_cuda EXPORT vitgenRuntimeTargets ARCHIVE DESTINATION lib COMPONENT runtime)
endif()
write_basic_package_version_file(vitgenConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  ${CMAKE_CURRENT_LIST_DIR}/vitgenAddDecoder.cmake
  ${CMAKE_CURRENT_LIST_DIR}/vitgenConfig.cmake
  ${PROJECT_BINARY_DIR}/vitgenConfigVersion.cmake
  DESTINATION ${package} COMPONENT runtime)
install(FILES LICENSE DESTINATION share/doc/vitgen COMPONENT runtime)

if(VITGEN_GENERATOR)
  install(TARGETS vitgen EXPORT vitgenGeneratorTargets RUNTIME DESTINATION bin COMPONENT generator)
  install(TARGETS vitgen_clang LIBRARY DESTINATION lib COMPONENT generator)
  install(EXPORT vitgenGeneratorTargets NAMESPACE vitgen:: DESTINATION ${package}
    COMPONENT generator)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_PACKAGE_CONTACT vitgen)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
