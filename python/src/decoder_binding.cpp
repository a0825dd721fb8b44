#include "python/src/decoder_binding.hpp"

#include <utility>

namespace vitgen::python {

DecoderBinding::DecoderBinding(Decoder source, nanobind::object input_converter,
                               const InputArguments& arguments)
    : decoder(std::move(source)),
      encoding{.alphabet = &decoder.alphabet(),
               .column_count = decoder.get_graph().column_count,
               .options = arguments.options},
      integer_reading(arguments.options.integers),
      converter(std::move(input_converter)),
      index_array_type(nanobind::module_::import_("vitgen._arrays").attr("SymbolIndices")),
      has_scorer(!converter.attr("scorer").is_none()) {
  const Alphabet& alphabet = decoder.alphabet();
  if (arguments.unknown) encoding.unknown_code = alphabet.parse_unknown(*arguments.unknown);
  if (alphabet.size() > 0) letter_table = encoding.create_unseparated_letter_table();
  if (letter_table && alphabet.get_kind() != Alphabet::Kind::plain)
    (*letter_table)['\n'] = kSkipLetter;
  if (integer_reading == IntegerReading::automatic && !alphabet.has_ambiguous_integers())
    integer_reading = IntegerReading::index;
}

}  // namespace vitgen::python
