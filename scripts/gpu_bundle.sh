#!/usr/bin/env bash
# usage: gpu_bundle.sh WRITER DIRECTORY [small]. WRITER is the program write_gpu_bundle.
set -euo pipefail
root=$(dirname "$0")/..
output_directory=$2
if [[ -e $output_directory && -n $(ls -A "$output_directory") ]]; then
  echo "dev: $output_directory is not empty; name a new directory for the bundle" >&2
  exit 1
fi
mkdir -p "$output_directory/vitgen" "$output_directory/generated"
tar -C "$root" -c LICENSE cmake generator/cmake runtime templates tests/cuda/bundle |
  tar -C "$output_directory/vitgen" -x
mv "$output_directory"/vitgen/tests/cuda/bundle/{CMakeLists.txt,run,time_jobs.py} "$output_directory"
"$1" "$output_directory/generated" "${@:3}"
echo "Copy $output_directory to a machine with a GPU, and start $output_directory/run there."
