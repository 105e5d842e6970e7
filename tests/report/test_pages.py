"""The pages of --report, as files and in a browser."""

import os
import re
import shutil
from html import unescape
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import unbraid as ub
from unbraid.cli.main import run

EXAMPLES = Path(__file__).parents[2] / "examples"
MARKUP = "<script>x()</script><i id=loose>$\\frac$ \"'&amp;"
DESKTOP, PHONE = 1200, 360


def words(path):
    """A page's visible text."""
    body = path.read_text().partition("<body>")[2].replace("</td>", " ")
    return " ".join(unescape(re.sub("<[^>]*>", "", body)).split())


def report(path, *arguments):
    assert run([*map(str, arguments), "--report", str(path), "--quiet"]) == 0
    return path


def split_with_markup(folder):
    log = (EXAMPLES / "app.log").read_text().replace("connection received", f"{MARKUP} 世界\x1b")
    (folder / "<b id=loose>.log").write_text(log.replace("Accepted", MARKUP))
    return ["split", folder / "<b id=loose>.log"]


def score_with_markup(folder):
    log = (EXAMPLES / "behavior/backups.log").read_text()
    (folder / "jobs.log").write_text(log.replace("credentials rejected", MARKUP + "x" * 300))
    return ["score", folder / "jobs.log", "--session-pattern", r"job-\d+"]


def users_with_markup(folder):
    for name in ("history.csv", "today.csv"):
        table = pl.read_csv(EXAMPLES / "behavior" / name)
        renamed = pl.col("user", "command").replace({"web": MARKUP, "psql": MARKUP})
        table.with_columns(renamed).write_csv(folder / name)
    ub.Profiles.learn(folder / "history.csv", gap="30m").save(folder / "model")
    return ["score", folder / "today.csv", "--model", folder / "model"]


def cases_with_markup(folder):
    pl.read_csv(EXAMPLES / "checkouts.csv").with_columns(
        pl.col("message").str.replace("cart", MARKUP, literal=True), case=MARKUP + pl.col("case")
    ).write_csv(folder / "in.csv")
    return ["cases", folder / "in.csv"]


def dedup_with_markup(folder):
    texts = ["word " * 200 + end for end in ("", MARKUP, "x" * 90)]
    pl.DataFrame({"text": texts, "id": [MARKUP, "b" * 300, "c"]}).write_csv(folder / "in.csv")
    return ["dedup", folder / "in.csv", "--id", "id"]


INPUTS = [
    split_with_markup,
    score_with_markup,
    users_with_markup,
    cases_with_markup,
    dedup_with_markup,
]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH, or its path in CHROMIUM")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.mark.parametrize("arguments", INPUTS)
def test_in_a_browser_markup_stays_text_and_the_page_fits(arguments, browser, tmp_path, capsys):
    path = report(tmp_path / "page.html", *arguments(tmp_path))
    page, requests, complaints = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    for width in (DESKTOP, PHONE):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        for scale in page.evaluate("[...document.images].map(i => i.width / i.naturalWidth)"):
            assert 0.85 < scale < 1.2  # Each figure loaded, and its text has about its own size.
    assert page.locator("script, #loose").count() == 0
    assert MARKUP[:30] in page.inner_text("main")
    assert page.inner_text("h1").split() == capsys.readouterr().out.splitlines()[0].split()
    assert {url for url in requests if not url.startswith("data:")} == {path.as_uri()}
    assert complaints == []
    page.close()


def test_the_split_page_tells_each_source_and_is_the_same_however_made(tmp_path):
    log, result = EXAMPLES / "app.log", ub.split(EXAMPLES / "app.log")
    result.report(tmp_path / "python.html")
    page = report(tmp_path / "a.html", "split", log, "-o", tmp_path / "t.csv", "--workers", 1)
    assert page.read_text() == (tmp_path / "python.html").read_text()
    assert str(EXAMPLES) not in page.read_text()
    for source in result.summary()["sources"]:
        assert f"Source {source['source']} {source['share']:.1%} {source['events']:,}" in words(
            page
        )
    result.model.save(tmp_path / "m")
    applied = report(tmp_path / "b.html", "split", log, "--model", tmp_path / "m")
    images = [re.findall('src="data:[^"]*', path.read_text()) for path in (page, applied)]
    assert images[0] == images[1] != []


def test_main_transitions_are_the_models(tmp_path):
    result = ub.split(ub.datasets.mixture(5000, sources=2, symbols=10, seed=1).symbols)
    result.report(tmp_path / "page.html")
    steps = re.findall(r"([\d.]+)% (\w+) → (\w+)", words(tmp_path / "page.html"))
    assert len(steps) == 12
    for at, (chance, first, second) in enumerate(steps):
        alphabet = list(map(str, result.model.alphabet(at // 6)))
        expected = result.model.transitions(at // 6)[alphabet.index(first), alphabet.index(second)]
        assert float(chance) == pytest.approx(100 * expected, abs=0.051)


def test_the_score_page_marks_the_odd_line(tmp_path):
    path = tmp_path / "page.html"
    ub.score(EXAMPLES / "behavior/backups.log", session_pattern=r"job-\d+", report=path)
    assert "job-163 credentials rejected by the store, using the fallback key new 1192" in words(
        path
    )
    assert "8 events · from line 1183 · 2026-03-02 02:43:09" in words(path)


def test_the_pages_cross_test_is_the_profiles(tmp_path):
    profiles = ub.Profiles.learn(EXAMPLES / "behavior/history.csv", gap="30m")
    profiles.score(EXAMPLES / "behavior/today.csv", report=tmp_path / "page.html")
    shown = re.findall(r"background: rgb[^>]*>([-\d.]+)<", (tmp_path / "page.html").read_text())
    matrix = profiles.cross_test(EXAMPLES / "behavior/today.csv")
    rows = {user: scores for user, *scores in matrix.rows()}
    expected = np.ravel([rows[user] for user in profiles.users])
    assert list(map(float, shown)) == pytest.approx(expected, abs=0.051)


def test_the_cases_page_gives_the_trial(tmp_path):
    result = ub.cases(EXAMPLES / "checkouts.csv")
    result.report(tmp_path / "page.html")
    trial, shown = result.summary()["trial"], words(tmp_path / "page.html")
    assert f"Link F1 {trial['link_f1']:.2f} {trial['timeout_rule']['link_f1']:.2f}" in shown
    counts = re.findall(r"to [\d.]+ [\d.]+% (\d+)", shown)
    assert sum(map(int, counts)) == result.summary()["filled"]


def test_the_dedup_page_highlights_differences_from_either_collection(tmp_path):
    text, other = "Café Lumière opens at nine on weekdays and at ten on Sundays", "z" * 40
    documents = [text, text, text.replace("nine", "noon"), other + " 世界", None]
    ub.dedup(documents, against=[other], report=tmp_path / "page.html")
    page, shown = (tmp_path / "page.html").read_text(), words(tmp_path / "page.html")
    assert "Café Lumière opens at <del>nine</del><ins>noon</ins> on weekdays" in page
    assert "<ins> 世界</ins>" in page
    assert "#0 kept, with 2 duplicates, 1 exact" in shown
    assert "#0 in the other collection, with 1 duplicate" in shown
    assert "1 record with no text" in shown


def test_a_page_is_not_put_among_the_documents(tmp_path, capsys):
    (tmp_path / "a.html").write_text("<p>a document</p>")
    assert run(["dedup", str(tmp_path), "--report", str(tmp_path / "a.html")]) == 2
    assert "inside the input" in capsys.readouterr().err
    assert (tmp_path / "a.html").read_text() == "<p>a document</p>"


@pytest.mark.parametrize("command", ["split", "score", "cases --start a", "dedup --text event"])
@pytest.mark.parametrize(
    "rows",
    [
        "",
        "case,time,event\n",
        "case,time,event\n1,5,a\n",
        "case,time,event\n1,2026-03-02,a\n1,2026-03-02,\n,2026-03-02,a\n2,9999-12-31,b\n",
    ],
    ids=["empty", "header", "one event", "holes"],
)
def test_next_to_nothing_gives_a_plain_page(command, rows, tmp_path, capsys):
    (tmp_path / "in.csv").write_text(rows)
    page = report(
        tmp_path / "page.html", command.split()[0], tmp_path / "in.csv", *command.split()[1:]
    )
    assert capsys.readouterr().out.splitlines()[0] in words(page)


@pytest.mark.parametrize("command", ["split", "score", "cases", "dedup"])
@pytest.mark.parametrize(
    ("name", "cause"),
    [("in.html", "also an input"), ("old.log", "ends in .html"), ("no/p.html", "no folder")],
)
def test_a_page_never_replaces_data(command, name, cause, tmp_path, capsys):
    for kept in ("in.html", "old.log"):
        (tmp_path / kept).write_text("a\nb\n")
    assert run([command, str(tmp_path / "in.html"), "--report", str(tmp_path / name)]) == 2
    assert cause in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a\nb\n"] * 2


@pytest.mark.filterwarnings("ignore:Most of these events are new")
def test_a_flood_of_long_alarms_makes_a_small_page(tmp_path):
    profiles = ub.Profiles.learn([["open", "close"]] * 100)
    sessions = [['"' * 2000 + str(at) for at in range(300)]] * 200
    assert profiles.score(sessions, report=tmp_path / "page.html")["alarm"].all()
    assert "The 50 strangest of 200" in words(tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size < 2_500_000


def test_many_alarms_are_counted_by_user(tmp_path):
    normal, odd = [["open", "read", "close"]], [["open", "wipe", "close"]]
    profiles = ub.Profiles.learn(dict.fromkeys("abc", normal * 100))
    today = {"a": normal * 15 + odd * 5, "b": normal * 10, "c": odd * 8}
    profiles.score(today, report=tmp_path / "page.html")
    shown = words(tmp_path / "page.html")
    assert "alarms c 100.0% 8 a 25.0% 5 Alarms" in shown
    assert "The next 3 11. Session" in shown


def test_a_flood_of_long_differences_makes_a_small_page(tmp_path):
    """Each of these characters is spelled out in ten."""
    random, documents = np.random.default_rng(1), []
    for _ in range(45):
        text = random.integers(0xF0000, 0xF00FF, 4000)
        for copy in range(4):
            changed = text + copy * 0x100 * (np.arange(len(text)) % 400 < 175)
            documents.append("".join(map(chr, changed)))
    ub.dedup(documents, min_similarity=0.55, report=tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count("<del>") > 40 * 3 * 7
    assert (tmp_path / "page.html").stat().st_size < 5_000_000
