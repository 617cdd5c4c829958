"""A benchmark fails on a real miss, and not on its own error."""

import pickle

import pytest
from scipy import stats

from benchmarks.bench import Row
from benchmarks.goals import Average, Goals, Rate


@pytest.mark.parametrize(
    ("count", "cells", "is_missed"),
    [(55, 1, False), (70, 1, True), (70, 50, False), (90, 50, True)],
)
def test_a_rate_misses_only_beyond_chance_in_so_many_cells(count, cells, is_missed, capsys):
    assert (stats.binomtest(count, 1000, 0.05, "greater").pvalue < 0.01 / cells) == is_missed
    for rate, bound, goal in ((count, Goals.at_most, 0.05), (1000 - count, Goals.at_least, 0.95)):
        goals, sent = Goals(), pickle.loads(pickle.dumps(Rate.counted(rate, 1000)))
        bound(goals, goal, sent, "a cell", among=cells)
        assert goals.report() == is_missed
        assert f"a cell: {rate / 10}% ± 0." in capsys.readouterr().out


@pytest.mark.parametrize(("values", "is_missed"), [([0.0, 0.12], False), ([0.06, 0.07], True)])
def test_an_average_misses_by_its_own_scatter(values, is_missed):
    goals = Goals()
    goals.at_most(0.05, Average.of(values * 10), "a cost")
    assert goals.report() == is_missed


def test_a_timing_misses_only_if_every_round_does():
    near, far = Row("", "", [1.7, 1.8, 1.9], 1.75), Row("", "", [1.8, 1.9, 2.0], 1.75)
    assert (near.missed, far.missed, Row("", "", 1.8, 1.75).missed) == (False, True, True)
    assert "| 1.8 | 1.7 to 1.9 |" in str(near)
