# shellcheck shell=bash
# The tools that ./dev checks and does not install, as Debian 12 has only older versions.

# require_version TOOL MINIMUM_VERSION FOUND_VERSION REMEDY
require_version() {
  if [[ -n $3 ]] && printf '%s\n' "$2" "$3" | sort --version-sort --check=quiet; then return; fi
  echo "dev: $1 $2 or later is required, but found ${3:-none}; $4" >&2
  exit 1
}

check_toolchain() {
  require_version GCC 16 "$("${CXX:-c++}" -dumpfullversion 2>/dev/null || true)" \
    "put it first on PATH or set CXX (conda-forge's package is gxx)"
  require_version CMake 4.4 "$(cmake --version 2>/dev/null | sed -n 's/^cmake version //p' || true)" \
    "put it first on PATH (PyPI's and conda-forge's package is cmake)"
}
