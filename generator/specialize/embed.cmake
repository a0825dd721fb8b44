# Writes OUTPUT, a source file that defines the functions of embedded.hpp, from the files in ROOT.
file(GLOB_RECURSE sources ${ROOT}/generator/*pp ${ROOT}/runtime/*pp ${ROOT}/templates/*pp)
set(identity ${LLVM_VERSION})
foreach(source IN LISTS sources)
  file(SHA256 ${source} hash)
  string(SHA256 identity "${identity}${hash}")
endforeach()

file(GLOB_RECURSE templates RELATIVE ${ROOT}/templates ${ROOT}/templates/*)
foreach(name IN LISTS templates)
  file(READ ${ROOT}/templates/${name} text)
  string(APPEND files "{\"${name}\", R\"template(${text})template\"},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"generator/specialize/embedded.hpp\"
static constexpr vitgen::TemplateFile kFiles[] = {\n${files}};
std::span<const vitgen::TemplateFile> vitgen::get_embedded_templates() { return kFiles; }
std::string_view vitgen::get_build_hash() { return \"${identity}\"; }
")
