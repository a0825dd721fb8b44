vitgen_add_test(runtime_test SOURCES core_test.cpp openmp_test.cpp parallel_test.cpp)
vitgen_add_test(decoder_test
  SOURCES cancellation_test.cpp input_test.cpp kernels_test.cpp live_test.cpp long_sequence_test.cpp
  LIBRARIES vitgen_engines vitgen_formats)
vitgen_add_test(generated_test SOURCES generated_test.cpp LIBRARIES vitgen_engines LABELS slow)
