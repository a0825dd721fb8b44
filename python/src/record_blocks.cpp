// Sequential reading of FASTA and FASTQ for vitgen.spark, for files that cannot be split by offset.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "python/src/bindings.hpp"
#include "python/src/decoder_binding.hpp"
#include "python/src/numpy.hpp"
#include "runtime/io/readers.hpp"

namespace vitgen::python {
namespace {

/// Reads the records of a possibly compressed file in blocks of packed steps.
class RecordBlockReader {
 public:
  RecordBlockReader(const DecoderBinding& binding, const std::string& path,
                    std::uint64_t first_record_index)
      : reader_(
            open_record_reader(ByteSource::open_file(path), binding.encoding, InputFormat::fasta)),
        step_bytes_(binding.encoding.get_step_bytes()) {
    reader_->set_first_record_index(first_record_index);
  }

  /// Returns the names, steps and lengths of at most `capacity` steps and records, and whether the
  /// last record continues in the next block. There are no names at the end of the file.
  nb::tuple read_block(std::size_t capacity) {
    const NumpyVector<std::uint8_t> packed(capacity * step_bytes_);
    std::uint8_t* const steps = packed.get_span().data();
    std::vector<std::string> names;
    std::vector<std::size_t> lengths;
    std::size_t step_count = 0;
    call_without_gil([&] {
      while (step_count < capacity && names.size() < capacity &&
             (is_in_record_ || reader_->advance_to_next_record())) {
        names.push_back(reader_->get_name());
        lengths.push_back(
            reader_->read_steps(steps + (step_count * step_bytes_), capacity - step_count));
        step_count += lengths.back();
        is_in_record_ = step_count == capacity;
      }
    });
    return nb::make_tuple(names, packed.array[nb::slice(step_count * step_bytes_)],
                          NumpyVector<std::int64_t>(lengths).array, is_in_record_);
  }

 private:
  std::unique_ptr<RecordReader> reader_;
  std::size_t step_bytes_;
  bool is_in_record_ = false;
};

}  // namespace

void bind_record_blocks(nb::module_& module) {
  nb::class_<RecordBlockReader>(module, "RecordBlockReader")
      .def(nb::init<const DecoderBinding&, const std::string&, std::uint64_t>(),
           nb::keep_alive<1, 2>())
      .def("read_block", &RecordBlockReader::read_block);
}

}  // namespace vitgen::python
