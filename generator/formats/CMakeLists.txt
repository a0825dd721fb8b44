vitgen_add_library(vitgen_formats STATIC
  PUBLIC vitgen_model PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
