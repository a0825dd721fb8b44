# What ./dev bench builds beside the program.
add_custom_target(benchmarks)

add_executable(synthesise synthesise.cpp)
target_link_libraries(synthesise PRIVATE vitgen_formats vitgen_synthetic)
add_dependencies(benchmarks synthesise)

add_executable(fma_limit fma_limit.cpp)
target_compile_options(fma_limit PRIVATE -O2 -march=native -ffp-contract=fast)
add_dependencies(benchmarks fma_limit)

add_executable(benchmark_thread_pool thread_pool.cpp)
target_link_libraries(benchmark_thread_pool PRIVATE vitgen_runtime)
add_dependencies(benchmarks benchmark_thread_pool)
