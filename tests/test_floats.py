from fractions import Fraction

import numpy as np
import pytest
from spellings import decode, decode_however_read, lines

import randtest
from randtest.formats.precision import choose_precision

PREFIX = 256


def words(bits, count=600, seed=0):
    return np.random.default_rng(seed).integers(0, 2**bits, count)


def reprinted(values, spelling):
    return np.array([float(spelling.format(value)) for value in values.tolist()])


@pytest.mark.parametrize(
    ("bits", "spelling"),
    [
        *((bits, "{!r}") for bits in (23, 24, 31, 32, 48, 52, 53)),
        *((bits, "{:.17f}") for bits in (24, 53)),
        *((bits, "{:.10f}") for bits in (23, 24, 32)),
        (23, "{:.7f}"),
        (24, "{:.8g}"),
        (32, "{:.9e}"),
        (48, "{:.15g}"),
        (53, "{:.18e}"),
    ],
)
def test_the_grid_is_recovered_where_the_digits_determine_it(bits, spelling):
    for seed in range(5):
        points = words(bits, seed=seed)
        decoded = decode_however_read(lines(points / 2**bits, spelling), seed)
        assert (decoded.law.size, decoded.law.slack) == (2**bits, 1)
        assert decoded.samples == points[PREFIX:].tolist()
        assert f"precision of {bits} bits" in decoded.notes[1]


@pytest.mark.parametrize(
    ("size", "scale"),
    [
        (2**32, lambda k: (k + 0.5) / 2**32),
        (2**32, lambda k: k * (1 / 4294967295)),
        (2**31, lambda k: k / 2147483647),
        (4294967088, lambda k: k * 2.328306549295728e-10),
        (2147483563, lambda k: k / 2147483563),
        (2**24, lambda k: np.floor(k / 2**24 * 1e9) / 1e9),
        (2**24, lambda k: np.array([float(str(u)) for u in (k / 2**24).astype(np.float32)])),
    ],
)
def test_other_scalings_give_back_their_integers(size, scale):
    for seed in range(5):
        points = np.random.default_rng(seed).integers(0, size, 600)
        decoded = decode(scale(points))
        assert (decoded.law.size, decoded.samples) == (size, points[PREFIX:].tolist())


@pytest.mark.parametrize("decimals", [2, 3, 4, 8])
def test_the_printed_steps_are_not_taken_for_a_grid(decimals):
    for seed in range(60):
        assert decode(np.round(words(53, seed=seed) / 2**53, decimals)).law.exact_bits == decimals


def test_rounded_floats_lose_the_bit_that_leans_to_even():
    singles = (words(31) / 2**31).astype(np.float32)
    doubles = words(63) / 2**63
    assert decode(singles).law.size == decode(lines(singles, "{:.9g}")).law.size == 2**23
    assert decode(doubles).law.size == 2**52


@pytest.mark.parametrize("decimals", [2, 4, 6])
@pytest.mark.parametrize("to_digits", [np.rint, np.floor])
def test_printed_cells_are_exact_and_the_slack_is_true(decimals, to_digits):
    """Over every point of the coarsest grid that is allowed."""
    printed = to_digits(np.arange(2**23) / 2**23 * 10**decimals) / 10**decimals
    precision = choose_precision(printed[words(23, PREFIX)], None)
    law = precision.law
    counts = np.bincount(precision.samples(printed, 0), minlength=law.size)
    assert law.exact_bits == decimals
    assert set(counts.reshape(2**decimals, -1).sum(axis=1)) == {2 ** (23 - decimals)}
    assert Fraction(int(counts.max()), 2**23) <= Fraction(law.slack) / law.size


def test_significant_digits_keep_the_cells_even():
    grid = np.arange(2**17) / 2**17
    printed = reprinted(grid, "{:.3g}")
    precision = choose_precision(printed[words(17, PREFIX)], None)
    counts = np.bincount(precision.samples(np.repeat(printed, 2), 0))
    assert np.abs(counts.reshape(8, -1).sum(axis=1) - 2**15).max() <= 2
    assert counts.max() / 2**18 <= precision.law.slack / precision.law.size


@pytest.mark.parametrize("steps", [2**15, 2**15 - 1])
@pytest.mark.parametrize("spelling", ["{!r}", "{:.6f}", "{:g}"])
def test_few_bits_must_be_asked_for(steps, spelling):
    points = words(15)
    text = lines(points / steps, spelling)
    assert "--bits 15" in decode(text).error
    assert decode(text, bits=15).samples == points[PREFIX:].tolist()


def test_bits_keeps_the_top_of_finer_floats():
    points = words(53)
    assert decode(points / 2**53, bits=16).samples == (points[PREFIX:] >> 37).tolist()


@pytest.mark.parametrize(
    "values",
    [
        np.full(999, 0.5),
        np.full(999, 0.7310585786300049),
        np.random.default_rng(0).random(9999) / 2,
    ],
    ids=["half", "stuck", "lower half"],
)
def test_the_choice_of_precision_hides_no_gross_defect(values):
    assert randtest.check(values, effort="quick").verdict == "fail"


def test_a_short_file_is_tested_on_its_last_fifth():
    decoded = decode(lines(words(53, 100) / 2**53))
    assert (len(decoded.samples), decoded.law.size) == (20, 2**53)
    assert "first 80 values" in decoded.notes[1]
