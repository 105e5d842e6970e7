import random
import string
from pathlib import Path

import numpy as np
import pytest

from tests.naive import templates as naive
from unbraid.core.errors import LimitError, ModelFileError
from unbraid.core.model_files import ModelFile
from unbraid.core.texts import Texts
from unbraid.templates import (
    Dialect,
    TemplateLearner,
    Templates,
    learner,
    read_cells,
    read_log,
    template_log,
    template_messages,
)
from unbraid.templates.hashing import unpack

EXAMPLE = Path(__file__).parents[2] / "examples" / "app.log"
USERS = ["alice", "bob", "carol", "dave", "erin"]


def texts_of(*messages):
    return template_messages(Texts.of(messages))[1].templates.texts


def word(rng):
    return "".join(rng.choices(string.ascii_lowercase[6:], k=8))


def assign(templates, *messages):
    return templates.assign(read_cells(Texts.of(messages), templates.dialect)).tolist()


@pytest.mark.parametrize(
    "messages",
    [
        [
            f"[instance: 7f] VM {s} (Lifecycle Event)"
            for s in ["Started", "Paused", "Resumed", "Up"]
        ],
        ["train4Model start", "loadModel start", "loadModel stop"],
        [f"got event user.{name}" for name in ["login", "logout", "created", "deleted"]],
        [f"Sending {name} to client 7" for name in ["CONNACK", "SUBACK", "PUBLISH", "PINGRESP"]],
        ["cache state=on now", "cache state=off now"],
        ["debug wait enable.......0", "debug wait disable......0"],
        ["用户12登录", "用户12退出"],
        list("abcdefghijklmnopqrstuvwxyz"),
    ],
)
def test_events_one_word_apart_stay_apart(messages):
    assert len(texts_of(*messages)) == len(messages)


@pytest.mark.parametrize(
    ("messages", "text"),
    [
        ([f"Failed password for {user} now" for user in USERS], "Failed password for <*> now"),
        (["session for user bob", "session for user eve"], "session for user <*>"),
        (["no route to gateway now", "no route to 10.0.0.1 now"], "no route to <*> now"),
        (["Search for 'red mug' ran", "Search for 'lamp' ran"], "Search for '<*>' ran"),
        (["could not reach db:5432", "could not reach 10.0.0.1:80"], "could not reach <*>"),
        (["drop 1, 2, 3 now", "drop 4 now"], "drop <*> now"),
        (["cafe\u0301 open", "caf\u00e9 open"], "caf\u00e9 open"),
        (["sent 5 B", "sent 1.2 MB"], "sent <*>"),
        (["get https://a.io/x?y=z", "get /etc/hosts", "get a@b.org"], "get <*>"),
        (["at Sat Jul 9 12:16:49", "at Fri Aug 15 23:42:43"], "at <*>"),
        (["to aa:bb:01:ba:c3:ff", "to fe80::1:abcd"], "to <*>"),
        (["body " + "x " * 600 + "a", "body " + "x " * 600 + "b"], "body " + "x " * 509 + "<*>"),
    ],
)
def test_values_become_variables(messages, text):
    assert texts_of(*messages) == [text]


def test_layouts_and_programs_tell_symbols_apart_but_sibling_loggers_do_not():
    headers = [f"Mar  5 10:11:12 web {name}:" for name in ["app1[7]", "app2[7]", "app1[88]"]]
    headers += [f"2024-03-05 10:11:12 INFO {name}:" for name in ["shop.a.x", "shop.a.y", "db.a"]]
    events, learned = template_log("".join(f"{header} ready\n" for header in headers).encode())
    assert events.codes.tolist() == [0, 1, 0, 2, 2, 3]
    assert learned.templates.tags == ["app1", "app2", "shop.a", "db.a"]


def test_an_access_log_has_a_template_per_method_status_and_section():
    rng = random.Random(0)
    line = '10.0.0.1 - - [05/Mar/2024:10:11:12 +0000] "{} HTTP/1.1" {} 5 "-" "{}"\n'
    requests = [("GET /api/", 200), ("GET /api/", 201), ("GET /cart/", 200), ("GET /", 404)]
    lines = [line.format(r + word(rng), status, word(rng)) for r, status in requests * 100]
    assert template_log("".join(lines).encode())[1].templates.texts == [
        '"GET /api<*>" 200 <*>',
        '"GET /api<*>" 201 <*>',
        '"GET /cart<*>" 200 <*>',
        '"GET /<*>" 404 <*>',
    ]


def test_ever_new_words_and_free_text_leave_few_templates():
    rng = random.Random(1)
    gaps = [" ", " ", ", ", "; ", " (", ") "]
    messages = [f"{word(rng)} opened document {word(rng)}" for _ in range(12_000)]
    for _ in range(12_000):
        text = "".join(word(rng) + rng.choice(gaps) for _ in range(rng.randint(1, 15)))
        messages.append(f"running query: {text}")
    rng.shuffle(messages)
    codes, learned = template_messages(Texts.of(messages))
    assert len(learned.templates) == 2
    assert len(learned.final_codes) < 5000
    assert assign(learned.templates, *messages) == codes.tolist()


def test_many_real_templates_work_and_too_many_are_refused(monkeypatch):
    rng = random.Random(2)
    messages = [f"{word(rng)} {word(rng)} {word(rng)}" for _ in range(12_000)]
    assert texts_of(*messages) == messages
    monkeypatch.setattr(learner, "MAX_TEMPLATES", 5000)
    with pytest.raises(LimitError, match="5,000 different wordings"):
        texts_of(*messages)


def test_results_do_not_depend_on_blocks_or_workers(monkeypatch):
    monkeypatch.setattr(learner, "_FOLD_AT", 16)
    monkeypatch.setattr(learner, "_SAMPLE_SIZE", 100)
    data = EXAMPLE.read_bytes()
    dialect = Dialect.of_log(data)

    def outcome(size, workers):
        chunks = (data[start : start + size] for start in range(0, len(data), size))
        learning, blocks = TemplateLearner(dialect), list(read_log(chunks, dialect, workers))
        provisional = np.concatenate([learning.add(block) for block in blocks])
        learned = learning.finish()
        codes, wording = learned.final_codes[provisional], learned.wording
        assert learned.counts.tolist() == np.bincount(codes).tolist()
        assert set(wording.example_codes) == set(codes)
        times = np.concatenate([block.times for block in blocks])
        return codes.tolist(), times.tolist(), wording.templates, unpack(wording.examples)

    assert outcome(len(data), 1) == outcome(3001, 1) == outcome(50_000, 4)


def test_every_line_fits_its_saved_template(tmp_path):
    data = EXAMPLE.read_bytes()
    events, learned = template_log(data)
    ModelFile("test", *learned.templates.to_parts()).write(tmp_path / "model")
    loaded = Templates.from_model(ModelFile.read(tmp_path / "model"))
    assert (loaded.texts, loaded.tags) == (learned.templates.texts, learned.templates.tags)
    blocks = list(read_log([data], loaded.dialect))
    assert np.concatenate([loaded.assign(b) for b in blocks]).tolist() == events.codes.tolist()
    assert np.concatenate([block.times for block in blocks]).tolist() == events.times.tolist()
    messages = [text.decode() for block in blocks for text in unpack(block.messages)]
    for code, message in zip(events.codes, messages, strict=True):
        assert naive.fits(loaded.texts[code], message), message


def test_the_saved_form_of_a_line_does_not_drift():
    """Saved models hold these bytes. See `model.RULES` before changing them."""
    lines = [
        b"Mar  5 10:11:12 web sshd[7]: user bob: 3 tries from a.org",
        b"2024-03-05 10:11:12,123 INFO shop.db: wrote /var/x (2 MB)",
    ]
    _, arrays = template_log(b"\n".join(lines))[1].templates.to_parts()
    assert arrays["templates.forms"].tobytes().replace(b"\1", b"|") == (
        b"Mon D h:m:s host program:\2sshd||user| |bob|: || |tries| |from| ||"
        b"Y-M-D h:m:s,f level\2shop.db||wrote| || (||)"
    )


def test_new_messages_fit_a_template_or_none():
    messages = [f"Failed password for {user} now" for user in USERS] + ["lost 10.0.0.1", "7"]
    templates = template_messages(Texts.of(messages))[1].templates
    new = ["Failed password for zed now", "lost gateway", "Failed password", "gone"]
    assert assign(templates, *new) == [0, 1, -1, -1]


def test_nothing_to_learn_from():
    assert texts_of() == []
    assert len(template_log(b"")[0]) == 0
    assert texts_of("", " ") == [""]


@pytest.mark.parametrize(
    "damage",
    [
        {"templates.form_ends": np.array([99_999])},
        {"templates.form_ends": np.array([5, 2])},
        {"templates.forms": np.ones(9999, np.uint8), "templates.form_ends": np.array([9999])},
        {"templates.forms": np.full(99, 97, np.uint8)},
        {"templates.rules": 2},
        {"templates.dialect": {}},
        {"templates.dialect": Dialect().to_json() | {"headers_end_at": [["", "tag"]]}},
        {"templates.dialect": Dialect().to_json() | {"date_order": []}},
    ],
)
def test_a_damaged_model_is_refused(damage):
    fields, arrays = template_messages(Texts.of(["a b", "c d e"]))[1].templates.to_parts()
    with pytest.raises(ModelFileError):
        Templates.from_model(ModelFile("test", fields | damage, arrays | damage))


@pytest.mark.parametrize(
    ("opening", "events"),
    [
        ("Der Dienst wurde", "gestartet beendet angehalten fortgesetzt gelöscht"),
        ("Le service est", "démarré arrêté relancé supprimé terminé"),
        ("El servicio fue", "iniciado detenido pausado reanudado eliminado"),
        ("Сервис был", "запущен остановлен удалён создан закрыт"),
        ("订单 服务", "启动 停止 处理成功 处理失败 已删除"),
    ],
)
def test_events_one_word_apart_in_other_languages(opening, events):
    messages = [f"{opening} {event}" for event in events.split()]
    assert template_messages(Texts.of(messages))[1].templates.texts == messages
    names = [f"{opening} {name}" for name in ("renato", "amanda", "иван", "georg", "josé")]
    assert template_messages(Texts.of(names))[1].templates.texts == [f"{opening} <*>"]
