import pytest

from planproof import PlanproofError
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.commands import Ask, Step
from planproof_core.gauntlet.game import Game
from planproof_core.gauntlet.log import Message, Settings, Setup
from planproof_core.gauntlet.orders import Drop, Mode, Queue
from planproof_core.gauntlet.outcome import Answer, Cause, EndedBy, Overtaken
from planproof_core.gauntlet.terms import Fact
from tests.playing import ends, founder, instance, ungraded

DESK = instance(founder("ada", "law:2 bank:3"), founder("bo", "bank:9", runway=4), questions=2, noise=1.0)


def says(*commands):
    return "\n".join(f"@chat {command}" for command in commands)


def estimates(reply):
    return [effect.estimate for effect in reply.outcome.effects if isinstance(effect, Answer)]


def test_a_message_is_all_or_nothing():
    game = ungraded(DESK)
    before = game.send("board").text
    for last in ("ask ada review nobody", "ask bo review law", "ask ada burn\n@chat ask ada round"):
        reply = game.send(says("drop bo", "ask ada cash", last))
        assert reply.text.startswith("Nothing was done.")
        assert game.send("board").text == before


def test_questions_lapse_so_one_message_can_ask_step_and_ask_again():
    game = ungraded(DESK)
    assert len(estimates(game.send(says("ask ada cash", "step", "ask ada cash", "ask ada burn")))) == 3
    assert "this week has 0 left" in game.send("ask ada round").text
    assert "a week allows 2" in game.send(says("step", *["ask ada cash"] * 3)).text


def test_the_order_of_questions_changes_no_answer_and_asking_again_draws_afresh():
    one, other = ungraded(DESK), ungraded(DESK)
    first = estimates(one.send(says("ask ada round", "ask bo burn")))
    assert first == estimates(other.send(says("ask bo burn", "ask ada round")))[::-1]
    assert estimates(one.send(says("step", "ask ada round"))) != first[:1]


def test_a_cash_answer_gives_what_is_left_now():
    game = ungraded(instance(founder("ada", "law:9", runway=30, burn=1000)))
    assert estimates(game.send(says("step 4", "ask ada cash"))) == [26_000]


def test_a_refusal_gives_no_look_into_the_future():
    outcome = ungraded(DESK).send(says("step 5", "drop bo", "ask bo cash", "ask ada review law")).outcome
    assert not outcome.refusal
    assert [effect.cause for effect in outcome.effects[1:]] == [*[Cause.FOUNDER_ENDED] * 2, Cause.REVIEW_FINISHED]
    assert outcome.questions_left == 2


def test_free_questions_still_count_as_written():
    assert ungraded(DESK).send(says("drop bo", *["ask bo cash"] * 3)).outcome.refusal


def test_step_event_stops_when_a_review_or_a_founder_ends():
    game = ungraded(DESK)
    assert [game.send("step event").outcome.week for _ in range(4)] == [2, 4, 9, 12]


def test_commands_after_the_end_do_nothing_and_later_messages_get_the_final_reply_again():
    game = ungraded(DESK)
    final = game.send(says("step 999999999", "drop ada"))
    assert final.outcome.effects[-1] == Overtaken(Drop(("ada",)), Cause.GAME_OVER)
    assert ends(final) == {"ada": "closed at week 12", "bo": "bust at week 4"}
    assert game.send("board") == game.send("nonsense") == final


def test_the_clock_runs_from_the_first_message_and_then_the_standing_orders_play_out():
    now = [5_000_000]
    game = ungraded(DESK, clock_seconds=60, now_ms=lambda: now[0])
    now[0] += 999_000
    game.send("drop bo")
    now[0] += 59_000
    assert "Time left: 0 min 1 s." in game.send("board").text
    now[0] += 1_000
    late = game.send("drop ada")
    assert late.outcome.ending.ended_by is EndedBy.CLOCK
    assert ends(late) == {"ada": "closed at week 5", "bo": "dropped at week 0"}


def test_a_repeated_request_id_steps_once_and_other_text_is_an_error():
    game = ungraded(DESK)
    assert game.send("step", "id-1") == game.send("step", "id-1")
    assert game.send("board").outcome.week == 1
    with pytest.raises(PlanproofError, match="already used"):
        game.send("step 2", "id-1")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("@chat step\n" + "x" * limits.MESSAGE_CHARACTERS, "100,000 characters"),
        (says(*["step"] * (limits.COMMANDS + 1)), "1,000 commands"),
        (says(*["briefing"] * (limits.PAGES + 1)), "20 pages"),
    ],
    ids=["characters", "commands", "pages"],
)
def test_a_message_past_a_limit_is_refused_with_that_limit(text, cause):
    outcome = ungraded(DESK).send(text).outcome
    assert cause in outcome.refusal
    assert outcome.week == 0


def test_a_game_out_of_turns_can_still_be_finished():
    game = ungraded(DESK)
    for _ in range(limits.TURNS):
        game.send("@chat answers")
    assert "10,000 turns" in game.send("step").text
    assert game.send("finish").game_over


@pytest.mark.parametrize(
    "command",
    [
        Drop(("zed",)),
        Drop(()),
        Queue("law", Mode.STRICT, ("ada", "ada")),
        Queue("judge", Mode.HOLD),
        Queue("law", Mode.HOLD, ("ada",)),
        Step(0),
        Ask("ada", Fact.RUNWAY),
        Ask("ada", Fact.CASH, "law"),
    ],
)
def test_a_malformed_typed_command_is_refused(command):
    assert Game(Setup(DESK, Settings())).take(Message("", (command,)), 0).outcome.refusal
