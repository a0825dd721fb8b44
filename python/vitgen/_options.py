"""The options that decoders and searchers share."""

from __future__ import annotations

from typing import Literal, TypedDict

from vitgen._arrays import ArgumentError

Engine = Literal["auto", "generated", "generic", "cuda", "reference"]
Kernel = Literal["auto", "lanes", "rows", "live"]
Precision = Literal["auto", "f64"]


class EngineOptions(TypedDict, total=False):
    """The command line's options of the same names. `memory` is in bytes."""

    engine: Engine
    kernel: Kernel
    level: int | None
    precision: Precision
    threads: int | None
    isa: str | None
    memory: int | None


def check_option_names(options: EngineOptions) -> EngineOptions:
    """Returns `options`, or raises ArgumentError if one is not an engine option."""
    for name in options:
        if name not in EngineOptions.__annotations__:
            raise ArgumentError(f"unexpected keyword argument {name!r}")
    return options
