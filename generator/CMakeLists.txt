find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

# In dependency order: a directory uses only those before it.
foreach(directory IN ITEMS model formats cache ir passes specialize backends/cpu backends/cuda
                           backends/profile emit engines reports search bench cli)
  add_subdirectory(${directory})
endforeach()
