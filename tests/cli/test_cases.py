import json
from pathlib import Path

import polars as pl
import pytest

import unbraid as ub
from unbraid.cli.main import run

EXAMPLE = str(Path(__file__).parents[2] / "examples" / "checkouts.csv")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_summary_shows_the_trial(capsys):
    assert run(["cases", EXAMPLE]) == 0
    text = capsys.readouterr().out
    assert all(part in text for part in ("Recovered, with", "best simple rule", "add -o FILE"))


def test_gives_what_python_gives(capsys):
    assert run(["cases", EXAMPLE, "--case", "case", "-o", "out.parquet", "--json"]) == 0
    result = ub.cases(EXAMPLE)
    assert json.loads(capsys.readouterr().out) == result.summary()
    assert pl.read_parquet("out.parquet").equals(result.to_frame())


@pytest.mark.parametrize("name", ["out.csv", "out.xes.gz"])
def test_its_output_is_input_to_learn_and_score(name):
    assert run(["cases", EXAMPLE, "-o", name]) == 0
    assert run(["learn", name, "--session", "case", "-o", "profiles"]) == 0
    assert run(["score", name, "--session", "case", "--model", "profiles", "-o", "s.csv"]) == 0
    assert set(ub.read_events("s.csv")["session"]) == set(ub.cases(EXAMPLE).cases)


def test_a_saved_model_keeps_its_hints_and_warns_even_when_quiet(capsys):
    ub.read_events(EXAMPLE).drop("case").write_csv("bare.csv")
    assert run(["cases", "bare.csv", "--start", "opened", "--save", "m", "-o", "a.csv"]) == 0
    capsys.readouterr()
    assert run(["cases", "bare.csv", "--model", "m", "-o", "b.csv", "--quiet"]) == 0
    assert "unmeasured" in capsys.readouterr().err
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
    assert run(["inspect", "m", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["start"] == ["opened"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["-o", "out.csv"], "--start"),
        (["-o", "in.csv"], "also an input"),
        (["-o", "out.xlsx"], "Cannot tell the format"),
        (["--model", "in.csv"], "not an unbraid model"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(capsys, options, complaint):
    Path("in.csv").write_text("event,case\na,\nb,\n")
    assert run(["cases", "in.csv", *options]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert complaint in line
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


@pytest.mark.parametrize("text", ["", "time,event,case\n"])
@pytest.mark.parametrize("name", ["out.csv", "out.xes"])
def test_no_events(capsys, text, name):
    Path("in.csv").write_text(text)
    assert run(["cases", "in.csv", "--case", "case", "-o", name]) == 0
    assert "There are no events" in capsys.readouterr().err
    assert ub.read_events(name).is_empty()


def test_xes_gets_the_standard_keys_and_fills_in_like_any_table():
    rows = [f"{at},{'ab'[at % 2]},=ann,{at // 2 if at < 8 else ''}" for at in range(10)]
    Path("in.csv").write_text("\n".join(["time,event,resource,case", *rows]))
    assert run(["cases", "in.csv", "-o", "out.xes"]) == 0
    assert ub.read_events("out.xes").row(-1, named=True) | {"confidence": None} == {
        "concept:name": "b",
        "time:timestamp": "1970-01-01T00:00:09+00:00",
        "org:resource": "=ann",
        "confidence": None,
        "case:concept:name": "unbraid-1",
    }
    assert run(["cases", "in.csv", "--examples", "out.xes", "-o", "again.csv"]) == 0
    assert ub.read_events("again.csv")["case"][-3:].to_list() == ["3", "unbraid-1", "unbraid-1"]


def test_a_placeholder_is_an_id_until_it_is_named(capsys):
    ub.read_events(EXAMPLE).fill_null("-").write_csv("dashes.csv")
    assert run(["cases", "dashes.csv", "--quiet"]) == 0
    assert "pass --missing=-" in capsys.readouterr().err
    assert run(["cases", "dashes.csv", "--missing", "-", "-o", "out.csv"]) == 0
    assert ub.read_events("out.csv")["case"].equals(ub.cases(EXAMPLE).cases)


def test_json_records_keep_their_own_text():
    rows = ['{"event":"a", "case":7, "x":{"case":[1.50]}}', '{"event":"b","case":7}']
    rows += ['{"x": "\\"case\\": }", "event": "a"}', '{"case" : null, "event": "b"}']
    Path("in.jsonl").write_text("\r\n".join(rows))
    assert run(["cases", "in.jsonl", "-o", "out.jsonl"]) == 0
    lines = [
        line.split(',"confidence":')[0] + "}" for line in Path("out.jsonl").read_text().splitlines()
    ]
    assert lines == [*rows[:2], rows[2][:-1] + ',"case":8}', rows[3].replace("null", "8")]


def test_xes_names_its_own_events_and_their_lifecycle(capsys):
    events = "".join(
        f'<event><string key="concept:name" value="call"/><string key="Activity" value="x"/>'
        f'<string key="lifecycle:transition" value="{step}"/></event>'
        for step in ("start", "complete")
    )
    Path("in.xes").write_text(f"<log>{f'<trace>{events}</trace>' * 3}{events * 2}</log>")
    assert run(["cases", "in.xes", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["new_cases"] == 2
