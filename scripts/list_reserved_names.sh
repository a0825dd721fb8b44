#!/usr/bin/env bash
# Rewrites generator/emit/reserved_names.inc with the names that a namespace cannot have in a
# program that includes the standard library and the CUDA runtime. Needs g++ and nvcc. Run it after
# a new release of the C or C++ library.
set -euo pipefail
export LC_ALL=C
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

printf '#include <%s>\n' bits/stdc++.h immintrin.h math.h stdlib.h strings.h omp.h cuda_runtime.h \
  device_launch_parameters.h >"$work/headers.hpp"
cuda_include=$(nvcc --dryrun -c -x cu /dev/null 2>&1 | sed -n 's/^#\$ INCLUDES="-I\([^"]*\)".*/\1/p')
compile() { g++ -std=gnu++23 -I"$cuda_include" -I"$work" "$@"; }
# Names with a leading or a double underscore, and those of the CUDA API, are rejected by rule.
filter_names() { grep -Ev '^[_0-9]|__|^cuda[A-Z]|^CUDA(RT)?_' | sort -u; }

compile -E -dM "$work/headers.hpp" | awk '{ sub(/\(.*/, "", $2); print $2 }' | filter_names >"$work/macros"
compile -E -P "$work/headers.hpp" | grep -Eo '\w+' | filter_names | comm -23 - "$work/macros" >"$work/identifiers"

# A name is declared globally if a using-declaration finds it.
{
  echo '#include "headers.hpp"'
  awk '{ print "namespace probe_" NR " { using ::" $0 "; }" }' "$work/identifiers"
} >"$work/probe.cpp"
{ compile -fsyntax-only -fmax-errors=0 -fdiagnostics-plain-output "$work/probe.cpp" 2>&1 || true; } |
  sed -n 's/.*probe\.cpp:\([0-9]*\):[0-9]*: error.*/\1/p' >"$work/failed_lines"
awk 'NR == FNR { failed[$0 - 1]; next } !(FNR in failed)' "$work/failed_lines" "$work/identifiers" >"$work/globals"

print_array() {
  echo "constexpr std::string_view $1[] = {"
  tr '\n' ' ' <"$2" | fold -s -w 96 | sed 's/.*/" &",/'
  printf '\n};\n'
}
{
  echo '// Written by scripts/list_reserved_names.sh. Each name has a space on both sides.'
  echo '// clang-format off'
  print_array kMacroNames "$work/macros"
  print_array kGlobalNames "$work/globals"
  echo '// clang-format on'
} >generator/emit/reserved_names.inc
