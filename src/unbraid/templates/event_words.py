"""Tell a word that names what happened, such as `Paused`, from one that may be a value."""

import re
from functools import lru_cache

_ENGLISH = """
    start stop begin end open close on off up down in out true false yes no ok success successful
    fail failure error warn warning info debug fatal done complete ready enter exit leave create
    delete add remove insert update select commit rollback read write send sent receive get put
    post head patch options lock unlock acquire release connect disconnect login logout enable
    disable pause resume suspend startup shutdown restart reload load unload mount unmount install
    active inactive idle busy online offline valid invalid hit miss lost found allow deny accept
    reject drop timeout request response push pull set unset new old before after init finish
    save flush retry cancel abort submit fetch upload download attach detach
"""
_WORDS = frozenset(_ENGLISH.split())

# Events are mostly told by participles. The least lengths keep most first names out.
_PARTICIPLE = re.compile(
    r"""
    # English
      .{3,} ed | .{2,} ing
    # German and Dutch
    | (?: an | ab | auf | aus | ein | fort | zu | op | af | uit )? ge .{4,} (?: t | en | d )
    | (?: be | ver | ent | unter ) .{2,} (?: [dt]et | [cds]h?en ) | .{3,} (?: iert | eerd )
    # French
    | .{4,} ée?s? | ouverte? | réussie? | échec | erreur
    # Spanish, Portuguese and Italian
    | .{4,} (?: [aií]d[oa] | [ae]ndo | [aiu]to )
    # Russian
    | .{4,} (?: [аеёя]н | [ыя]т ) [аоы]? | ошибка
    # Chinese, Japanese and Korean, where a word may be a whole clause
    | (?= [^ -~] ) .*? (?: 成功 | 失[败敗] | [开開]始 | 完[成了] | [启啟起][动動] | 停止 | [结結]束
        | 終了 | 已 | ました | 시작 | 완료 | 실패 | 성공 | 종료 | 중지 ) .*
    """,
    re.VERBOSE,
)


@lru_cache(maxsize=1 << 14)
def names_event(word: bytes) -> bool:
    """Of a name such as `user.logged_out`, the last part counts.

    >>> [names_event(word.encode()) for word in ("Paused", "gestartet", "arrêté", "alice")]
    [True, True, True, False]
    """
    ending = word.replace(b".", b"_").rpartition(b"_")[2].decode(errors="replace").lower()
    return ending in _WORDS or bool(_PARTICIPLE.fullmatch(ending))
