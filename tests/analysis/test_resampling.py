"""The intervals, against closed forms and by simulation."""

import numpy as np
import pytest
from scipy import stats

from tracelens.analysis.resampling import paired_difference, rate

SIMULATIONS = 400


def rate_of(successes, trials):
    values, tasks = np.unique(successes, return_counts=True)
    return rate(values, np.full(len(values), trials), tasks)


def difference_of(first, second):
    ones = np.ones(len(first))
    return paired_difference(
        *np.unique(np.column_stack([first, ones, second, ones]), axis=0, return_counts=True)
    )


@pytest.mark.parametrize(("successes", "tasks"), [(3, 10), (1, 40), (42, 100), (60_000, 125_000)])
def test_one_trial_a_task_gives_the_jeffreys_interval(successes, tasks):
    estimate = rate([0, 1], [1, 1], [tasks - successes, successes])
    low, high = stats.beta.interval(0.95, successes + 0.5, tasks - successes + 0.5)
    assert estimate.value == successes / tasks
    assert (estimate.low, estimate.high) == pytest.approx((low, high), abs=0.04 * (high - low))


def test_agreeing_tasks_still_leave_doubt():
    assert rate([4], [4], [20]) == pytest.approx((1, stats.beta.ppf(0.025, 20.5, 0.5), 1), abs=0.01)
    same = difference_of(np.ones(20), np.ones(20))
    assert same.low < -0.05 and same.value == 0 and same.high > 0.05


def test_copies_of_a_trial_do_not_narrow_the_interval():
    assert rate([0, 50], [50, 50], [12, 8]) == pytest.approx(rate([0, 1], [1, 1], [12, 8]))


def test_a_rate_agrees_with_scipys_bootstrap_of_tasks():
    random = np.random.default_rng(1)
    trials = random.integers(1, 9, 300)
    successes = random.binomial(trials, random.beta(0.7, 0.7, 300))
    expected = stats.bootstrap(
        (successes, trials), lambda s, n, axis: s.sum(axis) / n.sum(axis), paired=True, n_resamples=4000,
        random_state=random,
    ).confidence_interval  # fmt: skip
    assert rate(successes, trials, np.ones(300))[1:] == pytest.approx(tuple(expected), abs=0.004)


@pytest.mark.parametrize("tasks", [200, 5000], ids=["resampled", "normal limit"])
def test_a_difference_agrees_with_the_paired_t_interval(tasks):
    random = np.random.default_rng(2)
    first = random.uniform(0.3, 1, tasks)
    second = first - random.uniform(-0.2, 0.3, tasks).clip(first - 1)
    low, high = stats.ttest_rel(second, first).confidence_interval()
    assert difference_of(first, second)[1:] == pytest.approx((low, high), abs=0.05 * (high - low))


def test_the_order_of_tasks_does_not_matter():
    assert rate([0, 1, 2], [2, 2, 2], [5, 6, 7]) == rate([2, 0, 1], [2, 2, 2], [7, 5, 6])


@pytest.mark.parametrize(
    ("tasks", "trials", "shape"),
    [(10, 4, (0.5, 0.5)), (20, 8, (2, 2)), (50, 4, (4.5, 0.5)), (100, 1, (1, 1))],
)
def test_intervals_cover_the_truth_about_95_times_in_100(tasks, trials, shape):
    random = np.random.default_rng(3)
    truth = shape[0] / sum(shape)
    rates = gaps = 0
    for _ in range(SIMULATIONS):
        ease = random.beta(*shape, tasks)
        clear, vague = random.binomial(trials, ease), random.binomial(trials, 0.8 * ease)
        found = rate_of(clear, trials)
        rates += found.low <= truth <= found.high
        found = difference_of(vague / trials, clear / trials)
        gaps += found.low <= 0.2 * truth <= found.high
    assert 0.92 <= rates / SIMULATIONS <= 0.99
    assert 0.92 <= gaps / SIMULATIONS <= 0.99


def test_the_gate_seldom_blames_noise():
    random = np.random.default_rng(4)
    alarms = 0
    for _ in range(SIMULATIONS):
        ease = random.beta(1, 1, 30)
        alarms += difference_of(random.binomial(4, ease) / 4, random.binomial(4, ease) / 4).high < 0
    assert alarms / SIMULATIONS <= 0.04
