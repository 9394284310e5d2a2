import json
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planproof_core.errors import BadInput
from planproof_core.gauntlet.gamefile import dump_game, parse_game
from planproof_core.gauntlet.proof import holds
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS, public_task

MISSING = object()


def edited(path, keys, value):
    raw = place = json.loads(path.read_text())
    for key in keys[:-1]:
        place = place[key]
    if value is MISSING:
        del place[keys[-1]]
    else:
        place[keys[-1]] = value
    return json.dumps(raw)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: re.sub(r": (\d+)", r": \1.0", text).encode(),
        lambda text: text.replace("1100000", "1.1e6").encode(),
    ],
    ids=["bom", "crlf", "utf-16", "utf-16 with no mark", "3.0 for 3", "exponent"],
)
def test_a_file_saved_another_way_reads_like_a_clean_one(small_game_path, small_game, save):
    assert parse_game(save(small_game_path.read_text()), "g").instance.digest == small_game.instance.digest


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (["founders", 1, "burn"], 0, "founder bo: burn should be greater than 0, not 0"),
        (["founders", 1, "burn"], True, "founder bo: burn should be a whole number, not true"),
        (["founders", 1, "round"], "3900000", 'founder bo: round should be a whole number, not "3900000"'),
        (["founders", 1, "cash"], MISSING, "founder bo: cash is missing"),
        (["founders", 1, "cash"], 5, "founder bo: cash (5) should be at least burn"),
        (["founders", 1, "cash"], 10**12, "founder bo: the runway, cash // burn, is 31,250,000 weeks"),
        (["founders", 2, "route", 1, "weeks"], 2.5, "founder cy: route[1].weeks should be a whole number, not 2.5"),
        (["founders", 2, "route", 1, "gatekeeper"], "judge", 'founder cy: route[1].gatekeeper "judge" is not in'),
        (["founders", 2, "route", 1, "gatekeeper"], "lawyer", "founder cy: route[1].gatekeeper lawyer is on the route"),
        (["founders", 2, "route"], [], "founder cy: route should have at least 1 item"),
        (["founders", 2, "name"], "ADA", "founder ADA: name is already taken"),
        (["founders", 2, "name"], "Hold", "founder Hold: name should not be a reserved word"),
        (["founders", 2, "name"], "c y", "founder c y: name should be letters, digits and hyphens"),
        (["founders", 2, "name"], MISSING, "founder number 3: name is missing"),
        (["hurdle_rte"], 0.1, "hurdle_rte is not a key of this format (the nearest is hurdle_rate)"),
        (["noise"], -1, "noise should be greater than or equal to 0"),
        (["priors"], {"review_weeks": [4, 1]}, "priors.review_weeks should be [lowest, highest]"),
        (["format"], "planproof.gauntlet/2", "A newer planproof may read it"),
        (["format"], MISSING, "and is missing"),
    ],
)
def test_a_broken_file_gets_one_message_that_names_the_field_and_the_founder(small_game_path, keys, value, message):
    with pytest.raises(BadInput, match=f"^game.json: .*{re.escape(message)}") as caught:
        parse_game(edited(small_game_path, keys, value), "game.json")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b"\xff\xff\xff", b'{"a": 1, "a": 2}', b'{"a": NaN}', b"[" * 99_999])
def test_what_is_not_a_json_object_is_refused(data):
    with pytest.raises(BadInput, match=r"^game\.json"):
        parse_game(data, "game.json")


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
)
PLACES = [[key] for key in ("name", "noise", "noise_seed", "priors", "proof", "gatekeepers", "founders", "hurdle_rate")]
PLACES += [["founders", 0], ["founders", 0, "name"], ["founders", 0, "cash"], ["founders", 0, "route", 0]]


@given(st.sampled_from(PLACES), anything)
def test_any_edit_gives_a_game_that_can_be_saved_or_a_clear_error(small_game_path, keys, value):
    try:
        game = parse_game(edited(small_game_path, keys, value), "game.json")
    except BadInput as error:
        assert str(error).startswith("game.json")
    else:
        assert parse_game(dump_game(game), "again") == game


@pytest.mark.parametrize("name", PUBLIC_TASKS)
def test_public_tasks_carry_proofs_that_hold_and_survive_a_round_trip(name):
    game = public_task(name)
    assert holds(game.proof, game.instance)
    assert parse_game(dump_game(game), name) == game


def test_the_digest_covers_the_numbers_and_not_the_name(small_game):
    game = small_game.instance
    assert replace(game, name="other").digest == game.digest
    changes = [{"noise": 1}, {"noise_seed": "x"}, {"hurdle_rate": 0}, {"founders": game.founders[::-1]}]
    assert len({game.digest, *(replace(game, **change).digest for change in changes)}) == 5
