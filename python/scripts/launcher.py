#!/usr/bin/env python
"""The `vitgen` command of the wheel. It runs the executable without importing the package."""

import os
import signal
import sys
from importlib.machinery import PathFinder

# sys.path[0] is this script's directory.
package = PathFinder.find_spec("vitgen", sys.path[1:])
if package is None or package.origin is None:
    sys.exit(f"vitgen: {sys.executable} has no package vitgen; reinstall it")
# Python ignores these signals, and the executable would inherit that disposition.
for signal_number in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(signal_number, signal.SIG_DFL)
# A link named hmmsearch or hmmscan selects that command through argv[0].
os.execv(package.origin.removesuffix("__init__.py") + "bin/vitgen", sys.argv)
