// The serialized form of a TransferMatrix: three uint32 vector sizes, then the float64 elements.
#include <algorithm>
#include <array>
#include <bit>

#include "vitgen/cost_units.hpp"
#include "vitgen/distributed_chunks.hpp"

namespace vitgen {
namespace {

static_assert(std::endian::native == std::endian::little, "the serialized form is little-endian");

using Sizes = std::array<std::uint32_t, 3>;
using Costs = std::vector<double>;

}  // namespace

std::string serialize_transfer(const TransferMatrix& transfer) {
  const Sizes sizes{static_cast<std::uint32_t>(transfer.source_costs.size()),
                    static_cast<std::uint32_t>(transfer.target_costs.size()),
                    static_cast<std::uint32_t>(transfer.matrix.size())};
  std::string bytes(reinterpret_cast<const char*>(sizes.data()), sizeof sizes);
  for (const Costs* costs : {&transfer.source_costs, &transfer.target_costs, &transfer.matrix}) {
    bytes.append(reinterpret_cast<const char*>(costs->data()), costs->size() * sizeof(double));
  }
  return bytes;
}

TransferMatrix parse_transfer(std::string_view bytes) {
  Sizes sizes{};
  bytes.copy(reinterpret_cast<char*>(sizes.data()), sizeof sizes);
  if (bytes.size() !=
      sizeof sizes + (std::size_t{sizes[0]} + sizes[1] + sizes[2]) * sizeof(double)) {
    throw Error("a serialized transfer matrix has " + std::to_string(bytes.size()) +
                " bytes, which does not match the sizes in its header");
  }
  TransferMatrix transfer{Costs(sizes[0]), Costs(sizes[1]), Costs(sizes[2])};
  std::size_t offset = sizeof sizes;
  for (Costs* costs : {&transfer.source_costs, &transfer.target_costs, &transfer.matrix}) {
    offset +=
        bytes.copy(reinterpret_cast<char*>(costs->data()), costs->size() * sizeof(double), offset);
    if (!std::all_of(costs->begin(), costs->end(), [](double cost) { return cost > -kInfinity; })) {
      throw Error("a transfer matrix contains NaN or -inf");
    }
  }
  return transfer;
}

}  // namespace vitgen
