from statistics import NormalDist

import numpy as np
import pytest

from offbeat.outliers import fences

LEVEL = 1e-6
Z = NormalDist().inv_cdf(1 - LEVEL / 2)


def normal_scores(n):
    return np.array([NormalDist().inv_cdf((i + 0.5) / n) for i in range(n)])


def test_a_normal_sample_is_fenced_at_its_normal_quantiles():
    fence = fences.fit_fence(50 + 4 * normal_scores(1_000), LEVEL)
    assert fence.centre == pytest.approx(50)
    assert (fence.low, fence.high) == pytest.approx((50 - 4 * Z, 50 + 4 * Z), abs=0.4)


def test_a_log_normal_sample_is_fenced_at_its_own():
    fence = fences.fit_fence(np.exp(0.5 * normal_scores(1_000)), LEVEL)
    assert fence.skew == pytest.approx(0.5, abs=0.01)
    assert np.log(fence.high) / 0.5 == pytest.approx(Z, rel=0.07)


def test_outliers_do_not_stretch_it():
    plain = normal_scores(1_000)
    spoilt = np.append(plain, np.arange(100, 130))
    high = fences.fit_fence(plain, LEVEL).high
    assert fences.fit_fence(spoilt, LEVEL).high == pytest.approx(high, rel=0.03)


def test_a_spike_is_set_aside_and_stays_inside():
    fence = fences.fit_fence(np.append(np.zeros(2_000), 100 + normal_scores(500)), LEVEL)
    assert fence.low < 0
    assert fence.high == pytest.approx(100 + Z, abs=0.2)


@pytest.mark.parametrize("skew", [0, 0.3, 2, -1])
def test_strength_is_one_on_the_fence_and_rises_on_both_sides(skew):
    fence = fences.Fence(10, 4, 30, skew)
    assert fence.strength(np.array([4, 10, 30, np.nan])) == pytest.approx([1, 0, 1, 0])
    for values in (np.geomspace(11, 1e9), 10 - np.geomspace(1, 1e9)):
        assert (np.diff(fence.strength(values)) > 0).all()


def test_a_limit_rises_only_where_near_misses_thin_out_slowly():
    planted = np.array([0.65, 0.9, *np.full(30, 3.0)])
    assert fences.past_the_tail(planted, 10) == 1
    power_law = (np.arange(1, 10_001) / 100) ** -0.25  # a hundred of these are over 1
    assert (power_law > fences.past_the_tail(power_law, 1)).sum() == 0


def test_a_large_column_bounds_its_own_long_tail_but_keeps_its_spike_inside():
    values = np.exp(1.5 * normal_scores(30_000))
    fence = fences.within_sight(fences.fit_fence(values, LEVEL), values)
    assert fence.high == pytest.approx(1 + 3 * (np.quantile(values, 0.999) - 1))
    coded = np.append(values, np.full(20_000, 99_999))
    assert fences.within_sight(fences.fit_fence(coded, LEVEL), coded).high > 99_999


def test_a_heap_at_the_end_of_a_tail_is_outside():
    years = np.sort(np.append((13 + 2.8 * normal_scores(20_000)).round(), [*[0] * 60, 1]))
    fence = fences.Fence(13, -2, 28)
    assert fences.inside_heaps(fence, years).low == 0.5
    assert fences.inside_heaps(fence, years[59:]) == fence


def test_columns_that_look_skewed_by_chance_flag_no_low_values():
    flagged = 0
    for seed in range(4):
        for column in np.sort(np.random.default_rng(seed).normal(50, 10, (250, 500)).round(1)):
            fence = fences.fit_fence_in_ratio(column, fences.alarm_level(500, 250))
            flagged += int((fence.strength(column) > 1).sum())
    assert flagged <= 1  # 0.05 are allowed for each table


def test_a_slip_of_units_is_low_even_where_the_skew_is_in_doubt():
    salaries = np.sort(np.append(np.random.default_rng(0).lognormal(10.5, 0.4, 60), 38))
    assert fences.fit_fence_in_ratio(salaries, fences.alarm_level(61, 5)).strength(salaries)[0] > 1
