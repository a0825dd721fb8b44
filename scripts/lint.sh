# shellcheck shell=bash
# The checks of ./dev lint.

# list_sources PATTERN...: the project's files, committed or not, each ended by a NUL.
list_sources() {
  git ls-files -z --cached --others --exclude-standard -- "$@"
}

lint_format() {
  list_sources '*.cpp' '*.hpp' '*.inc' | xargs -0 clang-format-22 --dry-run --Werror
}

lint_python() {
  .venv/bin/ruff check
  .venv/bin/ruff format --check
  list_sources '*.py' '*.pyi' ':!*tests/*' | xargs -0 --no-run-if-empty .venv/bin/mypy --strict
}

# Checks each file that the build compiles, other than generated ones, and the headers that it reads.
lint_tidy() {
  list_sources '*.cpp' | xargs -0 .venv/bin/python scripts/tidy.py
}
