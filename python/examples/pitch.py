"""Pitch tracking with librosa's pYIN, with vitgen in place of its Viterbi decoder.

    python pitch.py PLOT.png [AUDIO]

Without a recording it tracks a synthetic melody. It needs librosa and Matplotlib.
"""

import sys
from pathlib import Path
from typing import Any
from unittest import mock

import librosa
import numpy as np
import vitgen
from matplotlib.figure import Figure
from numpy.typing import NDArray

SAMPLE_RATE = 22050
Signal = NDArray[np.floating[Any]]


def synthesize_melody() -> Signal:
    """Returns four notes with vibrato and overtones, and a rest, in noise."""
    frequencies = np.repeat([220.0, 277.2, 0.0, 329.6, 440.0], SAMPLE_RATE // 2)
    vibrato = 1 + 0.01 * np.sin(2 * np.pi * 6 * np.arange(len(frequencies)) / SAMPLE_RATE)
    phase = 2 * np.pi * np.cumsum(frequencies * vibrato) / SAMPLE_RATE
    tone = (np.sin(phase) + np.sin(2 * phase) / 2 + np.sin(3 * phase) / 3) * (frequencies > 0)
    return np.asarray(tone + np.random.default_rng(0).normal(0, 0.05, len(frequencies)))


def track_pitch(signal: Signal) -> Signal:
    """Returns the pitch of each frame in Hz; NaN where it is unvoiced."""
    with mock.patch("librosa.sequence.viterbi", vitgen.viterbi):
        frequencies, _, _ = librosa.pyin(signal, sr=SAMPLE_RATE, fmin=65.4, fmax=2093)
    return np.asarray(frequencies)


def plot_pitch(signal: Signal, frequencies: Signal, path: Path) -> None:
    figure = Figure(figsize=(8, 3.5), layout="constrained")
    axes = figure.subplots()
    axes.specgram(signal, NFFT=2048, Fs=SAMPLE_RATE, noverlap=1536, cmap="Greys")
    axes.plot(
        librosa.times_like(frequencies, sr=SAMPLE_RATE),
        frequencies,
        color="tab:red",
        label="pYIN pitch",
    )
    axes.set(xlabel="Time (s)", ylabel="Frequency (Hz)", ylim=(0, 1500))
    axes.legend()
    figure.savefig(path)


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    signal = (
        librosa.load(sys.argv[2], sr=SAMPLE_RATE)[0] if len(sys.argv) == 3 else synthesize_melody()
    )
    frequencies = track_pitch(signal)
    plot_pitch(signal, frequencies, Path(sys.argv[1]))
    print(f"{np.count_nonzero(~np.isnan(frequencies))} of {len(frequencies)} frames are voiced")


if __name__ == "__main__":
    main()
