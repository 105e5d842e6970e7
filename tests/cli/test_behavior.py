import json
from pathlib import Path

import polars as pl
import pytest

from unbraid.cli.main import run

EXAMPLES = Path(__file__).parents[2] / "examples"
HISTORY, TODAY = (EXAMPLES / "behavior" / name for name in ("history.csv", "today.csv"))


@pytest.fixture
def unbraid(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0):
        assert run(list(map(str, arguments))) == status, capsys.readouterr().err
        return capsys.readouterr()

    return command


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("behavior") / "shell.model"
    assert run(["learn", str(HISTORY), "--gap", "30m", "-o", str(path), "-q"]) == 0
    return path


def test_the_faulty_backups_are_the_strangest(unbraid):
    log = EXAMPLES / "behavior" / "backups.log"
    summary = json.loads(unbraid("score", log, "--session-pattern", r"job-\d+", "--json").out)
    assert summary["sessions"] == 300
    assert {row["session"] for row in summary["strangest"][:3]} == {"job-77", "job-163", "job-240"}


def test_the_impostor_and_the_replay(unbraid, model):
    unbraid("score", TODAY, "--model", model, "--replay", "-o", "out.parquet")
    result = pl.read_parquet("out.parquet")
    assert result.columns[:6] == ["session", "user", "score", "p_value", "alarm", "reason"]
    assert result.filter("alarm").select("session", "replay_of").rows() == [(8, None), (14, "42")]
    assert "looks like user 'dba'" in unbraid("score", TODAY, "--model", model).out


def test_identify_and_the_cross_test(unbraid, model):
    result = pl.read_csv(unbraid("identify", TODAY, "--model", model, "-o", "-").out.encode())
    wrong = result.filter(pl.col("user") != pl.col("stated_user"))
    assert wrong.select("session", "user").rows() == [(8, "dba")]
    assert "4 of 4 users" in unbraid("identify", TODAY, "--model", model, "--cross-test").out


def test_adapt_saves_a_model_that_has_grown(unbraid, model):
    unbraid("score", TODAY, "--model", model, "--adapt", "--save", "next.model")
    assert (
        8 < json.loads(unbraid("inspect", "next.model", "--json").out)["learned_by_adapting"] < 16
    )


def test_trees_are_printed(unbraid):
    printed = unbraid(
        "learn", HISTORY, "--gap", "30m", "-o", "m", "--method", "tree", "--print-trees"
    )
    assert "User dba" in printed.out
    assert "'gzip' 99%" in printed.out


def scores_in_every_format(unbraid, making, reading):
    """The same scores from another command's table, whatever its format."""
    results = []
    for table in ("in.csv", "in.tsv.gz", "in.jsonl", "in.parquet"):
        unbraid(*making, "-o", table)
        unbraid("learn", table, *reading, "-o", "m")
        unbraid("score", table, "--model", "m", "-o", "out.csv")
        results.append(pl.read_csv("out.csv"))
        assert results[-1]["session", "score"].equals(results[0]["session", "score"])
    assert results[0]["alarm"].mean() < 0.05
    return results[0], pl.read_parquet("in.parquet")


def test_the_output_of_split_is_input(unbraid):
    Path("a.log").write_bytes(b"".join((EXAMPLES / "app.log").read_bytes().splitlines(True)[:800]))
    result, events = scores_in_every_format(unbraid, ["split", "a.log"], ["--user", "source"])
    assert set(result["user"]) == set(events["source"])
    assert set(result["line"]) <= set(events["line"])


def test_the_output_of_cases_is_input(unbraid):
    rows = (f"{job if job < 40 else ''},{step}" for job in range(60) for step in ("a", "b", "c"))
    Path("a.csv").write_text("\n".join(["case,event", *rows]))
    making = ["cases", "a.csv", "--case", "case"]
    result, _ = scores_in_every_format(unbraid, making, ["--session", "case"])
    assert result["events"].to_list() == [3] * 60


def test_users_text_stays_text(unbraid):
    rows = [f"{at},ls" for at in range(50)] + ['"=1+1","\x1b[2J[red]"']
    Path("a.csv").write_text("\n".join(["session,event", *rows]))
    assert r"new event '\x1b[2J[red]'" in unbraid("score", "a.csv").out
    assert "\n'=1+1," in unbraid("score", "a.csv", "-o", "-").out


@pytest.mark.parametrize("text", ["", "time,user,command\n"])
@pytest.mark.parametrize("name", ["a.csv", "a.log"])
def test_nothing_to_work_on(unbraid, model, text, name):
    Path(name).write_text(text if name == "a.csv" else "")
    assert "no events" in unbraid("score", name).out
    assert "no events" in unbraid("score", name, "--model", model, "--adapt", "--replay").out
    assert "no events" in unbraid("identify", name, "--model", model).out
    assert "no events" in unbraid("learn", name, "-o", "m", status=2).err
    assert unbraid("score", name, "-o", "-").out.startswith("session,")


def test_one_event(unbraid):
    Path("a.csv").write_text("user,session,event\nx,1,a\n")
    unbraid("learn", "a.csv", "-o", "m")
    assert "No alarm" in unbraid("score", "a.csv").out
    assert "No alarm" in unbraid("score", "a.csv", "--model", "m", "--adapt").out
    assert "1,x,1.0" in unbraid("identify", "a.csv", "--model", "m", "-o", "-").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("score TODAY --adapt", "needs a --model"),
        ("score TODAY --model MODEL --save m", "add --adapt"),
        ("score TODAY --model MODEL --adapt --save MODEL", "also an input"),
        ("score TODAY --model MODEL --method tree", "pass it to unbraid learn"),
        ("score TODAY --model TODAY", "not an unbraid model"),
        ("score TODAY --false-alarms 1", "between 0 and 1"),
        ("learn TODAY -o TODAY", "also an input"),
        ("learn TODAY -o -", "stdout"),
        ("learn TODAY -o m --print-trees", "--method tree"),
    ],
)
def test_mistakes_get_one_line(unbraid, model, arguments, message):
    paths = {"TODAY": TODAY, "MODEL": model}
    error = unbraid(*(paths.get(word, word) for word in arguments.split()), status=2).err
    assert message in error
    assert error.count("\n") == 1
