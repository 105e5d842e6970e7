import json
import unicodedata

import pytest

from unbraid.templates import read_log, template_log
from unbraid.templates.hashing import unpack

MESSAGES = ["café fermé à 5 h", "서버 연결 실패", "ユーザーがログイン", "новый файл", "क़लम 😀 मिली"]


def log(spell):
    return "".join(f"2024-03-05 10:11:12 {spell(text)}\n" for text in MESSAGES).encode()


def codes_under(learned, data):
    blocks = list(read_log([data], learned.templates.dialect, 1))
    assert b"".join(text for block in blocks for text in unpack(block.texts)) == data
    return [code for block in blocks for code in learned.templates.assign(block)]


def test_accents_are_the_same_however_typed():
    composed = log(lambda text: unicodedata.normalize("NFC", text))
    decomposed = log(lambda text: unicodedata.normalize("NFD", text))
    events, learned = template_log(composed + decomposed + log(str))
    assert events.codes.tolist() == [0, 1, 2, 3, 4] * 3
    assert learned.templates.texts[0] == "café fermé à <*> h"
    for seen, new in [(composed, decomposed), (decomposed, composed)]:
        assert codes_under(template_log(seen)[1], new) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("in_docker", [False, True])
def test_json_escapes_are_the_letters_they_stand_for(in_docker):
    def lines(escaped):
        for text in MESSAGES:
            line = json.dumps({"level": "info", "msg": text}, ensure_ascii=escaped) + "\n"
            if in_docker:
                outer = {"log": line, "stream": "stdout", "time": "2024-03-05T10:11:12Z"}
                line = json.dumps(outer, ensure_ascii=not escaped, separators=(",", ":")) + "\n"
            yield line

    events, learned = template_log("".join([*lines(True), *lines(False)]).encode())
    assert events.codes.tolist() == [0, 1, 2, 3, 4] * 2
    assert learned.templates.texts[3] == "новый файл"


def test_stray_bytes_and_half_escapes_do_not_stop_the_rest_of_a_line():
    data = b"e\xcc\x81t\xc3\xa9 \xff \\ud83d done\n\xc3\xa9te\xcc\x81 \xff \\ud83d done\n"
    assert template_log(data)[0].codes.tolist() == [0, 0]
