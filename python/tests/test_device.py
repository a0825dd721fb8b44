"""Tests the calls for device arrays: the argument handling with mocks, and the rest on a GPU."""

from types import SimpleNamespace

import numpy as np
import pytest
import vitgen
from vitgen._device import DeviceCalls, is_device_array


class MockArray:
    """A host array that claims to be in CUDA memory, from a library like JAX."""

    device = "cuda:0"

    def __init__(self, values):
        self.values = np.asarray(values)
        self.shape = self.values.shape
        self.stream = None

    def __dlpack_device__(self):
        return (2, 0)

    def __dlpack__(self, *, stream):
        self.stream = stream
        return self.values.__dlpack__()

    def __array_namespace__(self):
        def wrap_constructor(name):
            return lambda *arguments, device, **keywords: MockArray(
                getattr(np, name)(*arguments, **keywords)
            )

        constructors = {name: wrap_constructor(name) for name in ("asarray", "empty", "full")}
        return SimpleNamespace(int32=np.int32, **constructors)

    def tolist(self):
        return self.values.tolist()


class MockNative:
    reads_integers_as_indices = True

    def run_on_device(self, _input, lengths, is_padded, is_sum_product, output):
        self.call = (lengths.tolist(), is_padded, is_sum_product, output is not None)
        return -lengths.astype(float)


def create_calls(native, reads_symbols=True):
    return DeviceCalls(native, 3, reads_symbols=reads_symbols, has_scorer=False)


def test_only_cuda_arrays_are_device_arrays():
    assert is_device_array(MockArray([1]))
    assert not any(map(is_device_array, (np.zeros(2), [1], "ab", None)))


def test_padded_batch_gives_padded_paths_ordered_on_the_default_stream():
    native, symbols = MockNative(), MockArray(np.zeros((2, 4), np.int64))
    log_probs, paths = create_calls(native).run_batch("path", symbols, MockArray([4, 1]))
    assert native.call == ([4, 1], True, False, True)
    assert log_probs.tolist() == [-4, -1]
    assert paths.values.dtype == np.int32
    assert paths.tolist() == [[-1] * 4] * 2
    assert symbols.stream == paths.stream == 1


def test_concatenated_scores_give_concatenated_posteriors():
    native, scores = MockNative(), MockArray(np.zeros((5, 2), np.float16))
    _, posteriors = create_calls(native, False).run_batch("posteriors", scores, [2, 0, 3])
    assert native.call == ([2, 0, 3], False, True, True)
    assert (posteriors.shape, posteriors.values.dtype) == ((5, 3), np.float64)


@pytest.mark.parametrize(
    ("shape", "lengths", "message"),
    [
        ((5,), None, "needs lengths"),
        ((5,), [2, 2], "lengths sum to 4, but there are 5 steps"),
        ((5,), [6, -1], "non-negative integers"),
        ((5,), [2.0, 3.0], "non-negative integers"),
        ((2, 4), [4], "lengths has 1 elements for 2 sequences"),
        ((2, 4), [4, 5], "lengths contains 5"),
        ((2, 4, 1), None, "must have 1 or 2 dimensions"),
    ],
)
def test_invalid_batch_is_rejected(shape, lengths, message):
    with pytest.raises(vitgen.Error, match=message):
        create_calls(MockNative()).run_batch("score", MockArray(np.zeros(shape, int)), lengths)


def test_binding_reads_capsules_and_requires_a_cuda_decoder():
    native = vitgen.compile(start=[1], transitions=[[1]])._native
    calls = create_calls(native, False)
    with pytest.raises(vitgen.Error, match=r"require a CUDA decoder|built without CUDA"):
        calls.run_sequence("path", MockArray(np.zeros((4, 1), np.float16)))
    with pytest.raises(vitgen.Error, match="must hold integers, float16"):
        calls.run_sequence("score", MockArray(np.zeros((4, 1), complex)))


def copy_to_device(library_name, values):
    library = pytest.importorskip(library_name)
    if library_name == "torch":
        return library.asarray(values, device="cuda")
    return library.asarray(values)


def copy_to_host(array):
    return np.array(array.tolist())


@pytest.mark.parametrize("library_name", ["torch", "jax.numpy", "cupy"])
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_results_on_a_gpu_match_the_cpu(library_name, dtype):
    random = np.random.default_rng(1)
    model = {"start": random.dirichlet(np.ones(5)), "transitions": random.dirichlet(np.ones(5), 5)}
    try:
        decoder = vitgen.compile(**model, engine="cuda")
    except vitgen.Error as error:
        pytest.skip(str(error))
    scores = random.normal(size=(3, 50, 5)).astype(dtype)
    lengths = [50, 7, 1]
    batch = copy_to_device(library_name, scores)
    log_probs, paths = decoder.decode_batch(batch, lengths)
    posteriors = decoder.compute_posteriors_batch(batch, lengths)
    assert all(isinstance(result, type(batch)) for result in (log_probs, paths, posteriors))
    cpu = vitgen.compile(**model)
    for index, length in enumerate(lengths):
        sequence = scores[index, :length].astype(float)
        log_prob, path = cpu.decode(sequence)
        assert copy_to_host(log_probs)[index] == pytest.approx(log_prob)
        assert copy_to_host(paths)[index].tolist() == [*path, *[-1] * (50 - length)]
        np.testing.assert_allclose(
            copy_to_host(posteriors)[index, :length], cpu.compute_posteriors(sequence), atol=1e-7
        )
