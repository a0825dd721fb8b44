include("${CMAKE_CURRENT_LIST_DIR}/vitgenRuntimeTargets.cmake")
# The program is absent where only the runtime was built or installed.
include("${CMAKE_CURRENT_LIST_DIR}/vitgenGeneratorTargets.cmake" OPTIONAL)
include("${CMAKE_CURRENT_LIST_DIR}/vitgenAddDecoder.cmake")

# GNU ld does not escape spaces in the dependency file that it writes. A build would then depend on
# the halves of the runtime library's path, which do not exist, and relink every time.
if(CMAKE_CURRENT_LIST_DIR MATCHES " " AND NOT DEFINED CMAKE_LINK_DEPENDS_USE_LINKER)
  set(CMAKE_LINK_DEPENDS_USE_LINKER FALSE)
endif()
