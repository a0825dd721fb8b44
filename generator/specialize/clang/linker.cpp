#include <llvm/ExecutionEngine/RTDyldMemoryManager.h>
#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <list>
#include <stdexcept>
#include <vector>

#include "generator/specialize/clang/backend.hpp"

namespace vitgen::partial {
namespace {

/// Lays out sections contiguously from address 0, and records any external symbol or writable
/// section, either of which would make the image valid in only one process.
class ImageMemoryManager : public llvm::RTDyldMemoryManager {
 public:
  std::uint8_t* allocateCodeSection(std::uintptr_t size, unsigned alignment, unsigned /*id*/,
                                    llvm::StringRef /*name*/) override {
    const std::size_t offset = llvm::alignTo(size_, std::max(alignment, 1U));
    size_ = offset + size;
    return sections_.emplace_back(Section{offset, std::vector<std::uint8_t>(size + 1)})
        .bytes.data();
  }
  std::uint8_t* allocateDataSection(std::uintptr_t size, unsigned alignment, unsigned id,
                                    llvm::StringRef name, bool is_read_only) override {
    // A constant that contains an address needs relocation, so it is also in a writable section.
    if (!is_read_only) external_dependency_ = "writable data in " + name.str();
    return allocateCodeSection(size, alignment, id, name);
  }
  std::uint64_t getSymbolAddress(const std::string& name) override {
    external_dependency_ = name;
    return 1;  // LLVM aborts the process if the address is 0.
  }
  void registerEHFrames(std::uint8_t* /*address*/, std::uint64_t /*load_address*/,
                        std::size_t /*size*/) override {}
  bool finalizeMemory(std::string* /*error*/) override { return false; }

  void map_section_addresses(llvm::RuntimeDyld& linker) const {
    for (const Section& section : sections_) {
      linker.mapSectionAddress(section.bytes.data(), section.offset);
    }
  }

  [[nodiscard]] std::vector<std::byte> get_image_bytes() const {
    if (!external_dependency_.empty())
      throw std::logic_error("a kernel must be self-contained, but depends on " +
                             external_dependency_);
    std::vector<std::byte> image(size_ + 1);
    for (const Section& section : sections_) {
      std::ranges::copy(std::as_bytes(std::span(section.bytes)), &image[section.offset]);
    }
    return image;
  }

 private:
  struct Section {
    std::size_t offset = 0;
    /// Has one byte of padding, so that an empty section also has an address.
    std::vector<std::uint8_t> bytes;
  };
  std::list<Section> sections_;
  std::size_t size_ = 0;
  std::string external_dependency_;
};

}  // namespace

MachineCode link_object(std::string_view object, const std::string& function_name) {
  const auto file =
      llvm::cantFail(llvm::object::ObjectFile::createObjectFile({object, "residual.o"}));
  ImageMemoryManager image;
  llvm::RuntimeDyld linker(image, image);
  if (linker.loadObject(*file) != nullptr) {
    image.map_section_addresses(linker);
    linker.resolveRelocations();
  }
  if (linker.hasError()) throw std::logic_error(linker.getErrorString().str());
  return {image.get_image_bytes(), linker.getSymbol(function_name).getAddress()};
}

}  // namespace vitgen::partial
