vitgen_add_library(vitgen_reports STATIC PUBLIC vitgen_emit vitgen_engines vitgen_formats PRIVATE fmt::fmt)
# Lets lrint be one instruction.
set_source_files_properties(text_buffer.cpp PROPERTIES COMPILE_OPTIONS -fno-math-errno)
