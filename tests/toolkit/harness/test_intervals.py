from statistics import mean

import pytest
from scipy.stats import binom, binomtest, ttest_rel

from perf.report_coverage import coverage
from planproof.harness import intervals


def once_each(passes, trials):
    return [[True]] * passes + [[False]] * (trials - passes)


@pytest.mark.parametrize(("passes", "trials"), [(3, 5), (0, 5), (5, 5), (0, 1), (1, 2), (17, 40)])
def test_one_trial_a_task_gives_wilsons_interval(passes, trials):
    found, wilson = intervals.rate(once_each(passes, trials)), binomtest(passes, trials).proportion_ci(method="wilson")
    assert (found.value, found.low, found.high) == pytest.approx((passes / trials, wilson.low, wilson.high))


@pytest.mark.parametrize("passes", [0, 3, 5])
def test_repeats_that_always_agree_add_nothing(passes):
    tasks = once_each(passes, 5)
    assert intervals.rate([task * 50 for task in tasks]) == intervals.rate(tasks)


def test_repeats_narrow_the_interval_where_tasks_are_alike():
    found, as_if_independent = intervals.rate([[True, False] * 5] * 5), intervals.rate(once_each(25, 50))
    assert (found.low, found.high) == pytest.approx((as_if_independent.low, as_if_independent.high))


def test_every_task_weighs_the_same():
    assert intervals.rate([[True] * 99, [False]]).value == 0.5
    assert intervals.median([[9.0] * 99, [1.0], [2.0]]).value == 2


def test_pass_at_k_and_pass_all_k_count_sets_of_trials():
    tasks = [[True, True, False, False], [False] * 4]  # of the first task's six pairs, five have a pass and one has two
    assert intervals.pass_at(2, tasks).value == pytest.approx(5 / 12)
    assert intervals.pass_all(2, tasks).value == pytest.approx(1 / 12)


def test_a_median_has_no_interval_until_there_are_enough_tasks():
    assert intervals.median([[1.0, 2.0], [4.0, 3.0]]) == intervals.Estimate(2.5, None, None)
    assert intervals.median([[-130.0], [0.1], [0.2], [0.3], [1.0]]) == intervals.Estimate(0.2, None, None)
    assert intervals.median([[-130.0], [0.1], [0.2], [0.2], [0.3], [1.0]]) == intervals.Estimate(0.2, -130, 1)


def test_a_medians_interval_holds_it_at_least_95_times_in_100_and_is_no_wider_than_that_needs():
    for tasks in range(6, 41):
        found = intervals.median([[float(rank)] for rank in range(tasks)])
        assert found.high == tasks - 1 - found.low
        assert 2 * binom.cdf(found.low, tasks, 0.5) <= 0.05 < 2 * binom.cdf(found.low + 1, tasks, 0.5)


def test_agents_who_always_tie_are_not_called_exactly_equal():
    found = intervals.difference(once_each(5, 5), once_each(5, 5))
    assert found.value == 0 and found.low < -0.2 and found.high > 0.2


def test_with_many_tasks_a_difference_is_the_paired_t_interval():
    first, second = once_each(300, 500), once_each(250, 500)
    found = intervals.difference(first, second)
    expected = ttest_rel([float(*task) for task in first], [float(*task) for task in second]).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=0.001)


@pytest.mark.parametrize(("tasks", "trials", "most"), [(5, 5, 1.0), (20, 5, 0.98)])
def test_intervals_cover_the_truth_about_95_times_in_100(tasks, trials, most):
    covered = {name: mean(worlds) for name, worlds in coverage(tasks, trials, runs=100).items()}
    assert covered.pop("trials as if independent") < 0.85
    assert all(0.935 <= share <= most for share in covered.values()), covered
