import pytest

from tolka.errors import InputError
from tolka.pipeline.timetable import Timetable

RECIPE = """
time: 100s
corpora:
  real: {files: [a.qaa, a.qab], languages: [qaa, qab]}
  mono: {files: mono.qab, languages: qab}
  back: {translate: mono, to: qaa, model: reverse, time: 20%}
  unused: {translate: mono, to: qaa, model: reverse}
models:
  reverse: {time: 30%, tasks: {corpus: real, from: qab, to: qaa}}
  final: {tasks: {corpus: [real, back], from: qaa, to: qab}}
"""
REVERSE, BACK, FINAL = ("models", "reverse"), ("corpora", "back"), ("models", "final")


class Clock:
    now = 0.0


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr("time.monotonic", lambda: clock.now)
    return clock


def spend(timetable, clock, node, seconds):
    clock.now += seconds
    timetable.finish(node, seconds, spent=seconds)


def test_later_steps_absorb_what_earlier_ones_over_or_under_ran(project, clock):
    timetable = Timetable(project.graph(RECIPE), started=0)
    assert timetable.allowance(REVERSE, reserve=10) == 27
    spend(timetable, clock, REVERSE, 55)
    assert timetable.allowance(BACK, reserve=10) == 10
    spend(timetable, clock, BACK, 1)
    assert timetable.allowance(FINAL, reserve=10) == 34


def test_what_an_earlier_run_spent_is_not_given_out_again(project, clock):
    timetable = Timetable(project.graph(RECIPE), started=0)
    timetable.finish(REVERSE, 30, spent=0)
    timetable.finish(BACK, 20, spent=0)
    assert timetable.allowance(FINAL, reserve=0) == 50


def test_a_translation_that_is_never_made_leaves_its_time(project, clock):
    timetable = Timetable(project.graph(RECIPE), started=0)
    spend(timetable, clock, REVERSE, 30)
    assert timetable.allowance(FINAL, reserve=0) == 70


def test_one_model_alone_has_the_time_that_it_has_among_the_others(project, clock):
    timetable = Timetable(project.graph(RECIPE, only=["reverse"]), started=0)
    assert (timetable.claim(REVERSE), timetable.allowance(REVERSE, reserve=4)) == (30, 26)


def test_a_fixed_time_is_kept_back_and_the_others_never_get_nothing(project, clock, caplog):
    graph = project.graph(RECIPE.replace("final: {", "final: {time: 40s, "))
    timetable = Timetable(graph, started=0)
    assert timetable.allowance(REVERSE, reserve=10) == 30
    assert timetable.allowance(FINAL, reserve=10) == 40
    timetable.warn_if_short(REVERSE, reserve=10)
    assert not caplog.records
    clock.now = 500
    assert timetable.allowance(REVERSE, reserve=10) == 7.2
    timetable.warn_if_short(REVERSE, reserve=10)
    assert "about 9m22s, not 1m40s" in caplog.text


@pytest.mark.parametrize(
    ("right", "wrong", "mend"),
    [
        ("time: 100s", "", "Add `time: 1h`"),
        ("30%", "90%", "add up to 110%"),
        ("30%", "80%", "nothing for 'final'"),
        ("30%", "0%", "not a share"),
        ("30%", "nan%", "not a share"),
        ("30%", "30", "not a length of time"),
    ],
)
def test_shares_that_cannot_be_kept_are_refused(project, right, wrong, mend):
    with pytest.raises(InputError, match=rf"line \d+.*{mend}"):
        Timetable(project.graph(RECIPE.replace(right, wrong)), started=0)
