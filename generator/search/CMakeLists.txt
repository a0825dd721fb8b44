vitgen_add_library(vitgen_search STATIC PUBLIC vitgen_engines vitgen_formats PRIVATE fmt::fmt)
set_source_files_properties(hmmer_text.cpp PROPERTIES
  COMPILE_DEFINITIONS VITGEN_VERSION="${PROJECT_VERSION}")
