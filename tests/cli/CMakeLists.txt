vitgen_add_test(cli_test
  SOURCES chromhmm_test.cpp commands_test.cpp decode_test.cpp input_test.cpp output_test.cpp posterior_test.cpp report_test.cpp
    track_test.cpp
  LIBRARIES vitgen_cli vitgen_samples)
add_dependencies(cli_test vitgen)

# It measures and caps memory, which the sanitizers would change.
vitgen_add_test(process_test SOURCES process_test.cpp LABELS no-sanitizer)
add_dependencies(process_test vitgen)

vitgen_add_test(manual_test SOURCES manual_test.cpp LABELS no-sanitizer)
add_dependencies(manual_test vitgen)
