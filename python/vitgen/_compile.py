"""Creates a decoder from a model in any of its forms."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from numpy.typing import ArrayLike

from vitgen import _core
from vitgen._arrays import ArgumentError, convert_to_path, create_type_error
from vitgen._decoder import Decoder
from vitgen._hmmlearn import is_hmmlearn_model, read_hmmlearn_model
from vitgen._labels import format_name
from vitgen._options import Engine, Kernel, Precision
from vitgen._tables import create_model

#: An array, a SciPy sparse matrix, a pandas object, or a mapping by name.
Table = ArrayLike | Mapping[Any, Any]
Names = Iterable[object]


def compile(
    model: object = None,
    *,
    start: Table | None = None,
    transitions: Table | None = None,
    edges: Table | None = None,
    emissions: Table | None = None,
    emission_distribution: Mapping[str, Any] | None = None,
    end: Table | None = None,
    states: Names | None = None,
    alphabet: Names | None = None,
    features: Names | None = None,
    labels: Names | None = None,
    score_column: Table | None = None,
    log_probabilities: bool = False,
    unknown: object = None,
    integers: Literal["auto", "index", "value"] = "auto",
    split: Literal["auto", "fields", "characters"] = "auto",
    drop_gaps: bool = False,
    engine: Engine = "auto",
    kernel: Kernel = "auto",
    level: int | None = None,
    precision: Precision = "auto",
    isa: str | None = None,
    threads: int | None = None,
    memory: int | None = None,
    **unexpected: object,
) -> Decoder:
    """Compile a hidden Markov model of N states and K symbols into a Decoder.

    Pass either `model` or tables. A table holds probabilities. It is an array,
    a SciPy sparse matrix, or a dict, Series or DataFrame, which is matched by
    name and in which an absent entry is 0.

    Model
    -----
    model         A model file's path, a JSON model as a dict, or a fitted
                  hmmlearn model.
    start         N probabilities of the first state.
    transitions   N x N, with a row for each source state.
    edges         In place of `transitions`, a list of (from, to, probability).
    emissions     N x K. Without it or a distribution, the input is T x C
                  log-likelihoods.
    emission_distribution
                  For T x D features, in which NaN is missing: a dict with a
                  "type" and that type's arrays.
                    "gaussian"          means, covariances, covariance_type
                    "gaussian-mixture"  the same, and weights
                    "poisson"           rates
                    "bernoulli"         probabilities
                    "multinomial"       probabilities
    end           N weights of the last state. Default: all 1.
    states        N names. Default: the tables' labels, or "0", "1"...
    alphabet      K names. Default: as for `states`.
    features      D names, which select the columns of a DataFrame.
    labels        N labels, which states may share. Default: `states`.
    score_column  For log-likelihoods, the 0-based column that each state reads.
    log_probabilities
                  Whether `start`, `transitions`, `edges`, `emissions` and `end`
                  hold natural logarithms. An absent entry is then -inf.

    Input options
    -------------
    unknown       The symbol that replaces any input outside the alphabet, or
                  "missing" for missing data. Default: such input is an error.
    integers      For an alphabet of numbers, whether an integer is a symbol's
                  0-based "index" or its "value". With "auto", input that is
                  valid as both is an error.
    split         Whether text that has separators holds one symbol in each of
                  its "fields" or in each of its "characters". With "auto",
                  ambiguous text is an error.
    drop_gaps     Whether to remove alignment gaps from the input.

    Engine options
    --------------
    engine        "generated" specializes and compiles kernels for the model,
                  "generic" compiles nothing, "auto" compiles once that is
                  profitable, "cuda" uses the GPU, and "reference" is a plain
                  float64 loop.
    kernel        SIMD across sequences ("lanes") or across states ("rows"), or
                  exact pruning ("live"). Default: the fastest for each batch.
    level         The specialization level. Default: the fastest.
    precision     "f64" runs every step in float64.
    isa           The instruction set, such as "avx2". Default: the CPU's best.
    threads       The maximum thread count. Default: all that are available.
    memory        The working memory budget in bytes. Default: 512 MiB.

    Raises vitgen.Error, naming the argument, if any of these is invalid.

    Example
    -------
    >>> decoder = vitgen.compile(start=[0.6, 0.4],
    ...                          transitions=[[0.7, 0.3], [0.4, 0.6]],
    ...                          emissions=[[0.1, 0.9], [0.8, 0.2]])
    >>> log_prob, path = decoder.decode([0, 1, 1])
    """
    if unexpected:
        raise ArgumentError(
            f"unexpected keyword argument {next(iter(unexpected))!r}; see help(vitgen.compile)"
        )
    tables = _remove_none(
        start=start,
        transitions=transitions,
        edges=edges,
        emissions=emissions,
        end=end,
        score_column=score_column,
        emission_distribution=emission_distribution,
        log_probabilities=None if log_probabilities is False else log_probabilities,
    )
    names = _remove_none(states=states, alphabet=alphabet, features=features, labels=labels)
    options = _remove_none(
        unknown=None if unknown is None else format_name(unknown),
        integers=integers,
        split=split,
        drop_gaps=drop_gaps,
        engine=engine,
        kernel=kernel,
        level=level,
        precision=precision,
        isa=isa,
        threads=threads,
        memory=memory,
    )
    if model is not None and (tables or (names and not is_hmmlearn_model(model))):
        raise ArgumentError(f"compile takes model or {next(iter(tables | names))}, not both")

    scorer = None
    if is_hmmlearn_model(model):
        tables, scorer = read_hmmlearn_model(model)
    if model is None or tables:
        native_model, messages = create_model(tables | names)
    elif isinstance(model, Mapping):
        native_model, messages = create_model(model, is_document=True)
    elif isinstance(model, str | bytes | os.PathLike):
        native_model, messages = _core.read_model(convert_to_path("model", model))
    else:
        raise create_type_error("model", model, "a path, a dict or a fitted hmmlearn model")
    for message in messages:
        warnings.warn(message, stacklevel=2)
    uses_posteriors = getattr(model, "algorithm", None) == "map"
    return Decoder(native_model, options, scorer, "posterior" if uses_posteriors else "viterbi")


def _remove_none(**arguments: object) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}
