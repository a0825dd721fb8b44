#!/usr/bin/env bash
# usage: tests/fuzz/run.sh [SECONDS [TARGET...]]
# Fuzzes each parser for SECONDS under the sanitizers. Writes corpora and failing inputs to
# build-fuzz.
set -euo pipefail
cd -P "$(dirname "$0")/../.."

seconds=${1-600}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(json chmm chromhmm mahout hmmer fasta text table ess numbers encode
  sizes transfer npy gzip compression)

cmake -S tests/fuzz -B build-fuzz -G Ninja -DCMAKE_CXX_COMPILER=clang++-22 --log-level=WARNING
cmake --build build-fuzz
for target in "${targets[@]}"; do
  mkdir -p "build-fuzz/corpus/$target"
  VITGEN_FUZZ=$target build-fuzz/fuzz_parsers "build-fuzz/corpus/$target" -max_total_time="$seconds" \
    -artifact_prefix="build-fuzz/$target-" -max_len=2048 -timeout=60 -print_funcs=0
done
