#!/usr/bin/env python
"""The entry point for spark-submit, which accepts a file but not a module name."""

from vitgen.spark.__main__ import main

main()
