// The occasionally dishonest casino of Durbin, Eddy, Krogh and Mitchison, "Biological Sequence
// Analysis" (1998): infers from the rolls alone when the loaded die was used.
#include <iostream>
#include <string>

#include "casino.hpp"

int main(int argc, char** argv) try {
  const std::string rolls = argc > 1 ? argv[1] : "31524312453666166626663666124531425134";
  const vitgen::Decoder decoder{casino::model()};
  const vitgen::Decoding best = decoder.decode(decoder.encode(rolls));

  std::cout << rolls << '\n';
  for (const vitgen::State state : best.path) std::cout << decoder.names().states[state].front();
  std::cout << "\nlog probability " << best.log_prob << '\n';
} catch (const vitgen::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
