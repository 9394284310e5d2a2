import pytest

from planproof.harness.trial_reader import find_trials, read_trials
from planproof.report.charts import axis_for
from planproof.report.entries import entries_of
from planproof.report.leaderboard import leaderboards_of
from planproof.report.learning_curves import curves_by
from planproof.report.site import build_shareable_report
from tests.toolkit.report import marks
from tests.toolkit.report.trials import OPTIMAL, save

MARKS = [marks.Marks()]


def curves(folder, *runs):
    """Each run is a name, a step and any other tags."""
    for number, (name, step, *tags) in enumerate(runs):
        marks.play(folder / str(number), name, [0.5], tags=dict(tags) | ({"step": step} if step else {}))
    (board,) = leaderboards_of(entries_of(read_trials(find_trials([folder], MARKS), MARKS)), MARKS)
    found = curves_by("step", board)
    return {curve.label: [point.x for point in curve.points] for curve in found.curves}, found.left_out


def test_each_agent_has_a_curve_in_the_order_of_the_numbers(tmp_path):
    runs = ("a", "1e3"), ("a", "200"), ("b", "-5"), ("b", "7")
    assert curves(tmp_path, *runs) == ({"a": [200, 1000], "b": [-5, 7]}, [])


def test_another_tag_parts_curves_unless_every_checkpoint_has_its_own(tmp_path):
    rates = [("a", step, ("lr", rate)) for step in "12" for rate in ("high", "low")]
    assert curves(tmp_path / "a", *rates)[0] == {"a (tag lr=high)": [1, 2], "a (tag lr=low)": [1, 2]}
    assert curves(tmp_path / "b", ("a", "1", ("sha", "x")), ("a", "2", ("sha", "y")))[0] == {"a": [1, 2]}


def test_checkpoints_with_names_of_their_own_are_joined_unless_two_share_a_step(tmp_path):
    assert curves(tmp_path / "a", ("ck-1", "1"), ("ck-2", "2"))[0] == {"ck-1 to ck-2": [1, 2]}
    assert curves(tmp_path / "b", ("a", "1"), ("b", "1"))[0] == {"a": [1], "b": [1]}


@pytest.mark.parametrize("step", ["final", "nan", "-inf", "1e999"])
def test_a_tag_that_is_not_a_number_or_is_absent_is_named_and_the_rest_are_drawn(tmp_path, step):
    drawn, (bad, absent) = curves(tmp_path, ("a", "1"), ("a", step), ("baseline", ""))
    assert drawn == {"a": [1]} and f"“{step}”, which is not a number" in bad and "no tag step: baseline" in absent


@pytest.mark.parametrize("values", [[0], [5], [-3, -1], [0, 2900], [1e-5, 1e-4, 1e-3], [1e9, 1e9 + 1], [0.1, 0.3]])
def test_an_axis_holds_its_values(values):
    axis = axis_for(values)
    assert all(0 <= axis.at(value) <= 100 for value in values) and len(axis.ticks) <= 7


def test_a_shareable_report_draws_a_tag_that_is_named_like_a_secret(tmp_path):
    marks.play(tmp_path / "a", "a", [0.5], tags={"tokens": "2e9", "token": "123456"})
    build_shareable_report([tmp_path / "a"], MARKS, tmp_path / "out", by="tokens")
    page = (tmp_path / "out/index.html").read_text()
    assert "50.0 at 2,000,000,000" in page and "123456" not in page


def test_the_command_names_the_tags_that_there_are(tmp_path, small_game, planproof_cli):
    save(tmp_path / "a", small_game, OPTIMAL, tags={"step": "1"})
    done = planproof_cli("report", tmp_path / "a", "--out", tmp_path / "out", "--by", "stpe", "--no-references")
    assert done.returncode == 0 and "No agent has the tag stpe. Their tags are: step." in done.stderr
