"""The per-step results of a batch: paths and posteriors."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import TypeVar, overload

import numpy as np
from numpy.typing import NDArray

Path = NDArray[np.int32]
Element = TypeVar("Element", bound=np.generic)


class _StepArrays(Sequence[NDArray[Element]]):
    """One array for each sequence of a batch; empty if it is impossible.

    The arrays are views of `concatenated`. They are created on access, because creating a NumPy
    array takes longer than decoding a short sequence.
    """

    __slots__ = ("concatenated", "offsets")

    def __init__(self, concatenated: NDArray[Element], offsets: NDArray[np.int64]) -> None:
        #: All arrays concatenated, as hmmlearn returns them.
        self.concatenated = concatenated
        #: Array i is `concatenated[offsets[i] : offsets[i + 1]]`.
        self.offsets = offsets

    @abstractmethod
    def _is_impossible(self, index: int, steps: NDArray[Element]) -> bool: ...

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> NDArray[Element]: ...
    @overload
    def __getitem__(self, index: slice) -> list[NDArray[Element]]: ...
    def __getitem__(self, index: int | slice) -> NDArray[Element] | list[NDArray[Element]]:
        selected = range(len(self))[index]
        if isinstance(selected, range):
            return [self[i] for i in selected]
        steps = self.concatenated[self.offsets[selected] : self.offsets[selected + 1]]
        return steps[:0] if self._is_impossible(selected, steps) else steps

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} sequences, {len(self.concatenated)} steps>"


class Paths(_StepArrays[np.int32]):
    """The state indices of each sequence. An impossible one is empty, and -1 in `concatenated`."""

    __slots__ = ()

    def _is_impossible(self, index: int, steps: Path) -> bool:
        return bool(len(steps) and steps[0] < 0)


class Posteriors(_StepArrays[np.float64]):
    """Each sequence's T x N posteriors. An impossible one is 0 x N, and 0 in `concatenated`."""

    __slots__ = ("log_likelihoods",)

    def __init__(
        self,
        concatenated: NDArray[np.float64],
        offsets: NDArray[np.int64],
        log_likelihoods: NDArray[np.float64],
    ) -> None:
        super().__init__(concatenated, offsets)
        self.log_likelihoods = log_likelihoods

    def _is_impossible(self, index: int, steps: NDArray[np.float64]) -> bool:
        return bool(self.log_likelihoods[index] == -np.inf)
