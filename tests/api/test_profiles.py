import random

import numpy as np
import polars as pl
import pytest

import unbraid as ub
from unbraid.api.listener import Listener
from unbraid.core.model_files import ModelFile

METHODS = [{}, {"method": "tree", "max_order": 1}, {"method": "vote", "window": 4}]


def jobs(count, seed=0):
    chance = random.Random(seed)
    middles = (chance.choices(["read", "write"], k=chance.randint(2, 5)) for _ in range(count))
    return [["open", "lock", *middle, "unlock", "close"] for middle in middles]


def typed(user, count, seed=0, extra=()):
    """Each user has six commands of their own, and shares three with the next."""
    chance = random.Random(f"{user} {seed}")
    words = [f"c{user * 6 + at}" for at in range(9)] + ["ls", "cd"] * 3 + [*extra]
    return [chance.choices(words, k=40) for _ in range(count)]


HISTORY = {f"u{user}": typed(user, 40) for user in range(4)}
ODD = {
    "new event 'rm' (position 3)": ["open", "lock", "read", "rm", "write", "unlock", "close"],
    "missing event 'unlock' (in 100%": ["open", "lock", "read", "write", "close"],
    "repeated event 'read' 60 times": ["open", "lock", *["read"] * 60, "unlock", "close"],
    "unlikely step from the start to 'lock' (position 0), expected 'open'": [
        "lock", "open", "read", "write", "unlock", "close",
    ],
}  # fmt: skip


@pytest.fixture(scope="module")
def users():
    return ub.Profiles.learn(HISTORY)


@pytest.mark.parametrize("contamination", [0, 1, 8])
def test_each_kind_of_fault_is_flagged_and_explained(contamination):
    training = jobs(1000) + list(ODD.values()) * contamination
    profiles = ub.Profiles.learn(random.Random(0).sample(training, len(training)))
    result = profiles.score([*ODD.values(), *jobs(300, seed=1)])
    assert result["alarm"][:4].all()
    assert result["alarm"][4:].sum() <= 3
    for reason, expected in zip(result["reason"], ODD, strict=False):
        assert expected in reason
    assert len(profiles.set_aside) == 4 * contamination


def test_with_no_model_the_odd_sessions_are_found():
    result = ub.score(jobs(200) + list(ODD.values()) + jobs(200, seed=1))
    assert result.filter("alarm")["session"].to_list() == [200, 201, 202, 203]
    assert all(part in reason for part, reason in zip(ODD, result["reason"][200:], strict=False))


def test_a_rare_routine_stays_normal_and_clean_keeps_any():
    backup = ["open", "lock", "read", "copy", "unlock", "close"]
    assert not ub.Profiles.learn(jobs(2000) + [backup] * 8).score([backup])["alarm"][0]
    assert ub.Profiles.learn(jobs(400) + [backup] * 8).score([backup])["alarm"][0]
    assert not ub.Profiles.learn(jobs(400) + [backup] * 8, clean=True).score([backup])["alarm"][0]


def orders(count, seed=0):
    """A process with several optional steps."""
    chance, optional = random.Random(seed), ["call", "quote", "remind", "revise", "upgrade"]
    middles = ([step for step in optional if chance.random() < 0.4] for _ in range(count))
    return [["submit", "check", *middle, "close"] for middle in middles]


AUDIT = ["submit", "check", "audit", "sign off", "close"]


def test_a_rare_branch_of_a_process_raises_no_more_than_the_alarms_asked_for():
    profiles = ub.Profiles.learn(random.Random(0).sample(orders(2000) + [AUDIT] * 30, 2030))
    assert profiles.set_aside == []
    assert profiles.score(orders(2000, seed=1) + [AUDIT] * 30)["alarm"].mean() < 0.002


@pytest.mark.parametrize(
    "faults",
    [
        [["submit", "check", "audit", "close"]],
        [["submit", "check", "audit", "sign off"]],
        [["submit", "check", "connection refused", "retry", "close"]],
        [AUDIT, ["submit", "close"]],
    ],
    ids=["one stray event", "lacks a step", "tells of trouble", "among other faults"],
)
def test_what_is_no_branch_is_set_aside(faults):
    training = orders(2000) + faults * 30
    profiles = ub.Profiles.learn(random.Random(0).sample(training, len(training)))
    assert len(profiles.set_aside) == 30 * len(faults)
    assert profiles.score(faults)["alarm"].all()


def test_false_alarms_are_as_asked():
    profiles = ub.Profiles.learn({user: typed(user, 500) for user in range(3)})
    new = {user: typed(user, 1500, seed=1) for user in range(3)}
    for rate in (0.01, 0.1):
        assert rate / 2 < profiles.score(new, false_alarms=rate)["alarm"].mean() < 2 * rate


def test_an_unseen_symbol_is_named_even_with_nothing_to_compare():
    (row,) = ub.Profiles.learn(["abab"]).score(["abz"]).to_dicts()
    assert np.isfinite(row["score"])
    assert (row["p_value"], row["reason"]) == (1, "new event 'z' (position 2)")


@pytest.mark.parametrize("count", [1, 2, 50])
@pytest.mark.parametrize("options", METHODS)
def test_a_session_shorter_than_the_order_is_normal(count, options):
    result = ub.Profiles.learn([[5, 22]] * count, **options).score([[5, 22]])
    assert result.select("alarm", "reason").row(0) == (False, "")


@pytest.mark.parametrize(
    "options", [*METHODS, METHODS[2] | {"window": 6, "max_edits": 3, "hashes": 1, "tables": 30}]
)
def test_every_method_spots_an_impostor_and_survives_saving(options, tmp_path):
    profiles = ub.Profiles.learn(HISTORY, **options)
    new = {"u0": typed(0, 20, seed=1) + typed(2, 20, seed=1)}
    scores = profiles.score(new)["score"]
    assert scores[:20].median() < scores[20:].quantile(0.15)
    assert (profiles.identify(new)["user"] == pl.Series(["u0"] * 20 + ["u2"] * 20)).mean() > 0.8
    profiles.score({"u0": typed(0, 10, seed=2, extra=["vim"])}, adapt=True)
    profiles.save(tmp_path / "m")
    assert ub.load(tmp_path / "m").score(new).equals(profiles.score(new))
    assert ub.load(tmp_path / "m").identify(new).equals(profiles.identify(new))


def test_an_impostor_is_named(users):
    (row,) = users.score({"u0": typed(2, 1, seed=1)}).to_dicts()
    assert row["alarm"]
    assert row["reason"].startswith("looks like user 'u2'")


def test_users_who_differ_only_in_frequency_are_told_apart():
    def sessions(weights, seed):
        return [random.Random(seed + at).choices("abcd", weights, k=40) for at in range(60)]

    profiles = ub.Profiles.learn({0: sessions((8, 4, 1, 1), 0), 1: sessions((1, 1, 4, 8), 100)})
    assert profiles.identify(sessions((8, 4, 1, 1), 200))["user"].to_list() == [0] * 60


def test_a_stranger_is_scored_against_the_population(users):
    result = users.score({"u1": typed(1, 1, 1), "new": [*typed(1, 1, 1), ["rm"] * 40]})
    assert result["profile"].to_list() == ["user", "population", "population"]
    assert result["alarm"].to_list() == [False, False, True]
    assert "no profile" in result["reason"][1]


def test_the_cross_test_is_lowest_on_its_diagonal(users):
    matrix = users.cross_test({user: typed(at, 5, seed=1) for at, user in enumerate(HISTORY)})
    assert matrix.columns == ["user", *HISTORY]
    assert matrix.drop("user").to_numpy().argmin(1).tolist() == [0, 1, 2, 3]


def test_adapting_follows_a_gradual_change_but_not_an_intruder():
    chance = random.Random(0)

    def drifted(share):
        """The user comes to favor one command, and to type it in pairs."""
        words = (
            ["c0", "c0"] if chance.random() < share else [word] for word in typed(0, 1, share)[0]
        )
        return [word for part in words for word in part]

    stream = {"u0": [drifted(at / 1000) for at in range(400)], "u1": typed(3, 400, seed=1)}
    static, adapted = (ub.Profiles.learn(HISTORY).score(stream, adapt=on) for on in (False, True))
    assert static["alarm"][350:400].mean() > 0.5
    assert adapted["alarm"][350:400].mean() < 0.1
    assert adapted["alarm"][400:].all()


def test_suspicion_outlasts_saving(tmp_path):
    profiles = ub.Profiles.learn(HISTORY)
    profiles.score({"u0": typed(2, 10, seed=1)}, adapt=True)
    profiles.save(tmp_path / "m")
    for user, learned in (("u0", False), ("u1", True)):
        later = ub.load(tmp_path / "m")
        later.score({user: HISTORY[user][:3]}, adapt=True)
        assert (later.describe()["learned_by_adapting"] > 0) == learned


def test_adapting_looks_only_backward_and_keeps_a_bounded_history():
    stream, first, second = jobs(900, seed=1), *(ub.Profiles.learn(jobs(60)) for _ in range(2))
    whole, start = first.score(stream, adapt=True), second.score(stream[:500], adapt=True)
    assert whole[:500].equals(start)
    assert (first.describe()["sessions"], first.describe()["learned_by_adapting"]) == (260, 200)


def test_scoring_changes_nothing_and_workers_do_not_matter(users):
    new = {"u0": typed(0, 7000, seed=1, extra=["vim"])}
    assert users.score(new, workers=1).equals(users.score(new, workers=4))


def test_drift_in_training_is_named_and_can_be_allowed_for():
    training, said = [s for at in range(600) for s in typed(0, 1, at, [f"n{at // 30}"] * 9)], []
    profiles = ub.Profiles.learn(training, listener=Listener(note=said.append))
    assert "--adapt" in said[0]
    future = typed(0, 50, 1, ["n99"] * 9)
    assert profiles.score(future)["alarm"].mean() > 0.5
    assert ub.Profiles.learn(training, drift=True).score(future)["alarm"].mean() < 0.1


def test_a_change_at_the_very_end_is_no_drift():
    said = []
    for training in HISTORY, jobs(900) + [job[:3] for job in jobs(100)]:
        ub.Profiles.learn(training, listener=Listener(note=said.append))
    assert not any("--drift" in note for note in said)


def test_habits_that_were_dropped_are_built_again(monkeypatch):
    new = {user: typed(3 - at, 3, seed=1) for at, user in enumerate(HISTORY)}
    expected = ub.Profiles.learn(HISTORY).score(new)
    monkeypatch.setattr("unbraid.behavior.method.MOST_KEPT_RUNS", 0)
    assert ub.Profiles.learn(HISTORY).score(new).equals(expected)


def test_many_findings_of_a_kind_are_counted():
    result = ub.Profiles.learn(["ab"] * 30).score(["awxxyzb", "ab", "aqb"])
    assert result["reason"].to_list() == [
        "new events 'x' (position 2), 'w' (position 1), 'y' (position 4) and 1 more",
        "",
        "new event 'q' (position 1)",
    ]


def test_replays_are_named_but_routines_are_not():
    routine, fresh = typed(0, 2, seed=5)
    profiles = ub.Profiles.learn(HISTORY | {"u0": HISTORY["u0"] + [routine] * 4})
    edited = [*HISTORY["u0"][7][:20], "ls", "ls", *HISTORY["u0"][7][20:]]
    new = {"u0": [edited, routine, fresh, fresh, HISTORY["u1"][0]]}
    result = profiles.score(new, replay=True)
    assert result["replay_of"].to_list() == ["7", None, None, "2", None]
    assert result["alarm"][:4].to_list() == [True, False, False, True]
    assert result["reason"][0].startswith("replay of learned session '7' (95% the same)")
    assert not profiles.score(new)["alarm"][:4].any()


def test_a_users_tree_can_be_read():
    profiles = ub.Profiles.learn({"a": ["xy"] * 5, "b": ["yx"] * 5}, method="tree", max_order=1)
    assert "('|') 50.0%: 'y' 99%" in str(profiles.tree("b"))


@pytest.mark.parametrize(
    ("name", "value"),
    [("history.codes", 999), ("history.users", 9), ("history.offsets", 0), ("ids.ends", 10**6)],
)
def test_a_damaged_model_is_refused(users, tmp_path, name, value):
    users.save(tmp_path / "m")
    file = ModelFile.read(tmp_path / "m")
    arrays = {key: array.copy() for key, array in file.arrays.items()}
    arrays[name][3] = value
    ModelFile(file.kind, file.fields, arrays).write(tmp_path / "m")
    with pytest.raises(ub.ModelFileError, match="invalid"):
        ub.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ub.Profiles.learn([]), "no events"),
        (lambda: ub.Profiles.learn([1, 2]), "list of sequences"),
        (lambda: ub.Profiles.learn(["ab"], method="lstm"), "Unknown method"),
        (lambda: ub.Profiles.learn(["ab"], clean="no"), "True or False"),
        (lambda: ub.Profiles.learn(["ab"], window=5), "--method vote"),
        (lambda: ub.Profiles.learn(["ab"], method="vote", hashes=5), "both"),
        (lambda: ub.Profiles.learn(["ab"], sesion="id"), "no option 'sesion'"),
        (lambda: ub.Profiles.learn(["ab"], length=5), "frame or a file"),
        (lambda: ub.Profiles.learn(["ab"]).identify(["ab"]), "no users"),
        (lambda: ub.Profiles.learn(["ab"]).tree(), "--method tree"),
        (lambda: ub.score(["ab"], false_alarms=5), "between 0 and 1"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ub.UnbraidError, match=message):
        call()
