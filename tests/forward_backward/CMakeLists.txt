vitgen_add_test(forward_backward_test
  SOURCES edge_terms_test.cpp recurrence_test.cpp LIBRARIES vitgen_engines)

set(casino ${PROJECT_SOURCE_DIR}/examples/casino/casino.json)
vitgen_add_decoder(casino_viterbi MODEL ${casino} ISA sse2 neon)
vitgen_add_decoder(casino_forward MODEL ${casino} ISA sse2 neon ALGORITHMS forward)
vitgen_add_decoder(casino_posteriors MODEL ${casino} ALGORITHMS viterbi forward posteriors)
vitgen_add_test(forward_backward_source_test SOURCES generated_source_test.cpp
  LIBRARIES casino_viterbi casino_forward casino_posteriors vitgen_engines vitgen_formats
  LABELS no-sanitizer)
