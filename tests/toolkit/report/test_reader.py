"""What a reader does with the site, in a real Chromium: from a file and over HTTP, at a desk and on a phone."""

import json
from contextlib import nullcontext

import pytest
from playwright.sync_api import expect

from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.trial_folder import read_transcript, save_error
from planproof.benchmarks.registry import BENCHMARKS
from planproof.report.site import build_shareable_report
from tests.toolkit.report import marks
from tests.toolkit.report.browser import MARKUP, served, watched
from tests.toolkit.report.trials import BLUNDER, OPTIMAL, SAMPLES, converse, ran, report, save, submit

DESK, PHONE = 1280, 360
LONG = f"{MARKUP}\n" + "a line of output\n" * 20_000 + "the last line"
# What scrolls inside the page, up and down or in a table that should fit, and how far the page itself is too wide.
OVERFLOW = """() => [
  [...document.querySelectorAll("main *")].filter(part => /auto|scroll/.test(getComputedStyle(part).overflowY)
    && part.scrollHeight > part.clientHeight).length,
  [...document.querySelectorAll(".scroll:has(.stacks)")].filter(box => box.scrollWidth > box.clientWidth)
    .map(box => box.ariaLabel),
  document.documentElement.scrollWidth - innerWidth,
]"""


def games(runs, game):
    hasty = save(runs / "hasty", game, BLUNDER, name="my-agent v2", labelled=True, reasoning_tokens=70)
    said, _ = read_transcript(hasty)
    steps = [ran(f"chat - <<'END'\n{message}\nEND", reply) for message, reply in said]
    steps[4][0]["reasoning"] = f"cy looks dear. {MARKUP}"
    cut = {"role": "assistant", "content": f"Half a thought {MARKUP}", "cut": "garbled_call", "provider_error": MARKUP}
    branch = {"role": "user", "content": "A summary.", "conversation": 2}
    converse(hasty, *ran(f"search {MARKUP}", LONG), cut, branch, *(each for step in steps for each in step))
    careful = save(runs / "careful", game, OPTIMAL, name=MARKUP, kind="command")
    (careful / "agent.log").write_bytes(f"\x1b[1mbold\x1b[0m {MARKUP}".encode() + b"\0\xff")
    first, _, third = (careful / "transcript.jsonl").read_text().splitlines(keepends=True)
    (careful / "transcript.jsonl").write_text(first + third + '{"message": "torn')
    save(runs / "large", read_game("gauntlet-8x8-s8013"), name="my-agent v2", labelled=True)
    save_error(crashed := save(runs / "crashed", game, name="crasher", kind="command"), MARKUP)
    (crashed / "agent.log").write_text(f"Traceback {MARKUP}")


def verdicts(runs):
    for name in ("solver", "locker"):
        verdict = json.loads((SAMPLES / "house-rules/verdict.json").read_text()) | {"agent": name}
        cases, pace = verdict["cases"], 1 if name == "solver" else 4
        curve = ((1, 0), (4, 0.25), (9, 0.5 if name == "solver" else 0))
        verdict["curve"] = [{"minutes": at, "output_tokens": 1000 * at * pace, "score": score} for at, score in curve]
        if name == "locker":  # right at first in every case, and wrong in every follow-up
            failure = cases[0] | {"stage": "perturb", "step": "check", "rule": "lock", "message": MARKUP}
            failure["request"]["demand"] = failure["request"]["demand"][:1]
            cases[:] = [failure | {"name": case["name"], "probes": case.get("probes", "")} for case in cases]
        (runs / name).mkdir()
        (runs / name / "verdict.json").write_text(json.dumps(verdict))
        converse(submit(runs / name, {"solve.py": LONG.encode(), "<b>.py": MARKUP.encode()}), *ran("ls", MARKUP))


@pytest.fixture(scope="module")
def site(tmp_path_factory, small_game):
    """A folder of three reports, and the path of each page that the tests open."""
    runs, crowd, out = (tmp_path_factory.mktemp(name) for name in ("runs", "crowd", "out"))
    games(runs, small_game)
    verdicts(runs)
    found = report(runs, out=out / "real")
    build_shareable_report([runs], BENCHMARKS, out / "shareable")
    for rank, agent in enumerate(("ash", "birch", "cedar", "elm")):
        scores = [[0.9 - rank / 10 - task / 50 - n / 500 for n in range(12)] for task in range(5)]
        marks.play(crowd, agent, [*scores, *[marks.TORN] * (agent == "elm")], tags={"step": [*"321", MARKUP][rank]})
    marks.report(crowd, out=out / "crowd", by="step")
    trials = (*found["trials"], *found["verdicts"], *found["errors"])
    pages = {trial["folder"].rpartition("/")[2]: f"real/{trial['page']}" for trial in trials}
    return out, pages | {name: f"{name}/index.html" for name in ("real", "crowd", "shareable")}


@pytest.fixture(
    params=[
        ("file", PHONE),
        pytest.param(("http", DESK), marks=pytest.mark.long),
        pytest.param(("file", DESK), marks=pytest.mark.long),
        pytest.param(("http", PHONE), marks=pytest.mark.long),
    ],
    ids=lambda way: f"{way[0]}-{way[1]}",
)
def visit(request, browser, site):
    """Opens a page by its name. Whichever is open at the end must fit, and must have run no markup."""
    (how, width), (out, pages) = request.param, site
    with served(out) if how == "http" else nullcontext(out.as_uri()) as root, watched(browser, width, root) as page:

        def call(name, place=""):
            page.goto(f"{root}/{pages[name]}{place}")
            return page

        yield call
        assert page.locator("main img, main script").count() == 0
        assert page.evaluate(OVERFLOW) == [0, [], 0]


def test_a_models_conversation_follows_the_slider_and_long_output_is_loaded_on_demand(visit):
    page = visit("hasty")
    slider, current = page.get_by_role("slider"), page.locator("#conversation > ol > li:not([hidden])")
    expect(slider).to_have_value("5")
    expect(current).to_contain_text([f"cy looks dear. {MARKUP}", "@chat finish"])
    expect(current.first.locator(".command")).to_contain_text("@chat drop cy")
    slider.press("ArrowLeft")
    expect(current).to_contain_text("@chat step 5")
    slider.press("Home")
    expect(page.locator("#step-3")).to_contain_text(f"its tool call could not be read: {MARKUP}")
    expect(page.locator("#step-3 .said")).to_contain_text(f"Half a thought {MARKUP}")
    expect(page.locator("#step-4 .divider")).to_be_visible()
    expect(page.locator("#step-2 .command")).to_contain_text(f"search {MARKUP}")
    expect(page.locator("#step-2 pre").nth(1)).to_be_empty()
    page.locator("#step-2 summary").first.click()
    expect(page.locator("#step-2 pre").nth(1)).to_contain_text(MARKUP)


def test_a_worst_weeks_links_move_the_slider(visit):
    page = visit("hasty", "#week-1")
    slider = page.get_by_role("slider")
    for link, shown in (("turn 5", "#turn-5 .said"), ("Week 5", "#played")):
        slider.press("Home")
        page.locator("#worst article").get_by_role("link", name=link).click()
        expect(slider).to_have_value("5")
        expect(page.locator(shown)).to_be_in_viewport()


def test_each_cut_reply_has_a_link_from_the_top_of_the_page(visit):
    page = visit("hasty")
    expect(page.locator("#step-3")).to_be_hidden()
    page.locator(".notice").get_by_role("link", name="reply 2").click()
    expect(page.locator("#step-3 .fail")).to_be_in_viewport()


def test_a_commands_log_is_shown_and_each_intact_reply_is_under_its_own_message(visit):
    page = visit("careful")
    expect(page.locator("#log")).to_contain_text(f"binary, not text, and is shown as �.bold {MARKUP}��")
    expect(page.locator("#turns .told")).to_contain_text(["Dropped: bo", "has lost this reply", "accountant"])
    expect(page.locator(".notice")).to_contain_text("transcript.jsonl, line 3 is not JSON")


def test_an_error_has_a_page_with_its_log(visit):
    page = visit("real")
    page.locator("#errors").get_by_role("link").click()
    expect(page.locator("#log")).to_contain_text(f"Traceback {MARKUP}")


def test_the_largest_gap_leads_to_both_schedules_above_the_optimums_and_to_the_command(visit):
    page = visit("real")
    pairs = page.locator(".pairs").first
    pairs.locator("select").first.select_option(label="my-agent v2")
    expect(pairs.locator("tbody tr:visible td").first).to_have_text("my-agent v2")
    pairs.get_by_role("link", name="small-game").click()
    expect(page.locator("article h2")).to_contain_text(["my-agent v2", MARKUP])
    expect(page.locator("article").first).to_contain_text("@chat drop cy")
    first, second, optimum = (plot.bounding_box() for plot in page.locator(".plot").all())
    assert (first["y"] == second["y"]) == (page.viewport_size["width"] == DESK)
    assert optimum["y"] > second["y"] and first["width"] == second["width"] == optimum["width"]
    assert page.evaluate(OVERFLOW) == [0, [], 0] and page.locator("main img").count() == 0
    page.get_by_role("link", name="turn 5").click()
    expect(page.locator("#turn-5 .said")).to_be_in_viewport()


def test_a_verdict_opens_with_its_score_and_its_failures_and_shows_the_submitted_files(visit):
    page = visit("solver")
    expect(page.locator(".figures dd").first).to_have_text("50.0")
    expect(page.locator(".figures").first).to_be_in_viewport()
    expect(page.locator("#curve figcaption b")).to_contain_text(["Minutes", "Output tokens"])
    expect(page.locator("#curve .spot").last).to_have_attribute("title", " 50.0 at 9,000")
    expect(page.locator("#rules .mark")).to_contain_text(["missed", "missed", "found"])
    assert page.locator("#rules .sentence").first.bounding_box()["width"] > 300
    expect(page.locator("#cases table").first).to_contain_text("$288,043.00")
    expect(page.locator("#cases .case:visible > summary")).to_contain_text(["costs more than the optimum"] * 2)
    page.locator("#rules").get_by_role("link", name="case-02").click()
    expect(page.locator("#case-2 table")).to_be_visible()
    expect(page.locator("#submitted .part > b")).to_have_text(["allocator/solve.py", "allocator/<b>.py"])
    page.locator("#submitted .unfold").click()
    expect(page.locator("#submitted pre").first).to_contain_text(MARKUP)
    expect(page.locator("#conversation .output")).to_contain_text(MARKUP)


def test_a_verdict_says_in_plain_words_why_rules_are_found_though_no_case_passed(visit):
    page = visit("locker")
    words = page.locator("main").inner_text()
    for plain in ("0 of 4", "3 of 3 found", "found though its cases failed", "follow-up, the plan changes a locked"):
        assert plain in words
    assert "1 demand," in words and not any(jargon in words.lower() for jargon in ("perturb", "neighbour"))
    pair = visit("real").locator(".pairs").last.locator("tbody tr:visible")
    expect(pair).to_contain_text("times the output tokens")
    pair.get_by_role("link").click()
    expect(page.locator("article")).to_contain_text(["The house rules that it missed", "changes a locked phase"])


def test_trials_are_found_by_the_words_that_people_type(visit):
    page = visit("real")
    expect(page.get_by_role("heading", name="Score against reasoning tokens")).to_be_visible()
    for query, tasks in {"passed": ["small"], "8×8 failed": ["8x8"], "4 x 4 FAILS": ["small"]}.items():
        page.locator("#find-games").fill(query)
        expect(page.locator("#games tbody tr:visible td:nth-child(2)")).to_contain_text(tasks)
        expect(page.locator("#games output")).to_have_text("1 of 3")
    page.evaluate("for (const part of document.querySelectorAll('details')) part.open = true")
    assert "perturb" not in page.locator("main").inner_text()


def test_a_reader_finds_one_trial_among_many_and_comes_back_to_the_same_place(visit):
    page = visit("crowd")
    part = page.locator("#marks")
    box, shown, count = part.locator("input"), part.locator("tbody tr:not([hidden])"), part.locator("output")
    expect(count).to_have_text("240 of 240, the first 100 shown")
    assert shown.evaluate_all("rows => rows.slice(0, 11).map(row => +row.dataset.trial)") == [*range(1, 12)]
    part.get_by_text("Show more").click()
    expect(shown).to_have_count(240)
    for query, found in {"task-3__birch__1": 1, "birch trial 2": 5, "elm #12": 5, "11": 20, "task-4 CEDAR": 12}.items():
        box.fill(query)
        expect(count).to_have_text(f"{found} of 240")
    box.fill("oak")
    expect(count).to_have_text("Nothing matches.")

    page.locator("summary", has_text="By task").click()
    box.fill("birch")
    part.locator("th button", has_text="Trial").press("Enter")
    row = shown.nth(30)
    for come_back in (page.go_back, page.get_by_role("link", name="All trials").click):
        row.evaluate("row => scrollBy(0, row.getBoundingClientRect().top - 200)")
        row.locator("a").click()
        expect(page.locator("h1")).to_contain_text("birch on task-0")
        come_back()
        expect(box).to_have_value("birch")
        expect(row).to_have_attribute("data-trial", "6")
        page.wait_for_function("row => Math.abs(row.getBoundingClientRect().top - 200) < 2", arg=row.element_handle())


def test_the_index_draws_the_curve_counts_damage_and_gives_pairs_in_the_order_picked(visit):
    page = visit("crowd")
    expect(page.locator(".curves .notice")).to_contain_text(f"“{MARKUP}”, which is not a number")
    left, middle, right = (spot.bounding_box() for spot in page.locator(".curves .spot").all())
    assert left["x"] < middle["x"] < right["x"] and left["y"] > middle["y"] > right["y"]
    expect(page.locator(".curves .whisker")).to_have_count(3)
    expect(page.locator(".findings")).to_contain_text("elm: 1 trial damaged")
    expect(page.locator("[aria-label=Leaderboard] [data-label=Damaged]")).to_have_text([*"0001"])
    expect(page.get_by_role("region", name="By level")).to_be_visible()
    (one, other), shown = page.locator(".pairs select").all(), page.locator(".pairs tbody tr:not([hidden])")
    expect(shown).to_contain_text(["ash"] * 3)
    one.select_option(label="cedar")
    other.select_option(label="birch")
    expect(shown.locator("td > :is(bdi, b)")).to_contain_text(["cedar", "birch", "-10.0"])


def test_a_shareable_report_keeps_a_label_and_gains_nothing_of_a_trial(visit, site):
    page = visit("shareable")
    expect(page.locator(".scores").first).to_contain_text("my-agent v2")
    files = {path.name: path.read_text() for path in (site[0] / "shareable").iterdir()}
    assert files.keys() == {"index.html", "report.json", ".planproof-report.json"}
    for private in ("looks dear", "a line of output", "Traceback", "small-game", "replays/"):
        assert not any(private in text for text in files.values())
