"""`MarkovModel` at order 5 beside its peers: learn the first half of each text, score the second.

Each library gets its input ready-made in the form it likes best, and one thread. Speeds are in
millions of symbols per CPU second. KenLM's package cannot learn, so it scores our model, written
out as an ARPA file; the two must then agree.
"""

import os
import tarfile
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import unbraid as ub
from benchmarks.behavior.data import labeled

ORDER = 5


def markov(folder):
    with tarfile.open(folder / "behavior" / "calgary.tar.xz") as archive:
        texts = [archive.extractfile(member).read() for member in archive]
    calgary = [([text[: len(text) // 2]], [text[len(text) // 2 :]]) for text in texts]
    adfa = labeled(folder, "adfa")
    codes = adfa.test.with_columns(adfa.test["event"].rank("dense").cast(int))
    sessions = [
        bytes(row)
        for row in codes.group_by("session", maintain_order=True).agg("event")["event"].to_list()
    ]
    yield "Data", "Library", "Bits a symbol", "Fit", "Score", "Fit, then score once"
    ub.MarkovModel().fit([b"warm up"]).surprise([b"warm"])
    for name, jobs in (("Calgary", calgary), ("ADFA-LD", [(sessions[::2], sessions[1::2])])):
        for library in (_unbraid, _vlmc, _knlm, _kenlm):
            if find_spec(library.__name__[1:]):
                bits, *seconds = np.array([library(*job) for job in jobs], float).T
                sizes = [sum(len(part) for job in jobs for part in job[side]) for side in (0, 1, 1)]
                speeds = (
                    size / 1e6 / part.sum() for size, part in zip(sizes, seconds, strict=True)
                )
                cells = (f"{bits.mean():.3f}", *(f"{speed:.1f}" for speed in speeds))
                yield name, library.__name__[1:], *(cell.replace("nan", "") for cell in cells)


def _timed(work, repeats=3):
    best = np.inf
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        best = min(best, time.process_time() - start)
    return result, best


def _unbraid(train, test):
    model, fitting = _timed(lambda: ub.MarkovModel(ORDER).fit(train))
    _, both = _timed(lambda: ub.MarkovModel(ORDER).fit(train).surprise(test, workers=1))
    bits, scoring = _timed(lambda: model.surprise(test, workers=1))
    # Naming which of the unseen bytes came costs bits too.
    seen, symbols = np.unique(list(b"".join(train))), np.frombuffer(b"".join(test), np.uint8)
    naming = np.mean(~np.isin(symbols, seen)) * np.log2(max(256 - len(seen), 1))
    return np.concatenate(bits).mean() + naming, fitting, scoring, both


def _vlmc(train, test):
    import vlmc

    rows = [list(part) for part in train]
    _, fitting = _timed(lambda: vlmc.VLMC(256, max_depth=ORDER, beta=0.75).fit(rows), 1)
    return np.nan, fitting, np.nan, np.nan


def _knlm(train, test):
    import knlm

    def fit():
        model = knlm.KneserNey(ORDER + 1, 2)
        for row in rows:
            model.train(row)
        model.optimize()

    rows = [list(map(str, part)) for part in train]
    return np.nan, _timed(fit, 1)[1], np.nan, np.nan


def _kenlm(train, test):
    import kenlm

    model, settings = ub.MarkovModel(ORDER).fit(train), kenlm.Config()
    settings.show_progress, settings.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    with tempfile.TemporaryDirectory() as scratch:
        _write_arpa(model, path := Path(scratch, "model.arpa"))
        peer = kenlm.Model(os.fspath(path), settings)
    lines = [" ".join(map(str, part)) for part in test]
    _, scoring = _timed(lambda: [peer.score(line, bos=False, eos=False) for line in lines])
    sample = test[0][:200]
    theirs = -peer.score(" ".join(map(str, sample)), bos=False, eos=False) * np.log2(10)
    assert np.isclose(theirs, model.surprise([sample])[0].sum(), rtol=1e-3, atol=0.01)
    return np.nan, np.nan, scoring, np.nan


def _write_arpa(model, path):
    engine, symbols = model._engine.estimate(), model.symbols
    parents, codes, suffixes, depths = engine.trie.nodes.T
    escapes = np.log10(engine._escapes[: len(parents)])
    chances = np.minimum(escapes[parents] + np.log10(engine._weights[: len(parents)]), 0)
    lines = [[] for _ in range(ORDER + 2)]
    lines[1], words = [f"{chances[0]}\t<unk>", "-99\t<s>", "-99\t</s>"], [""]
    columns = (parents, codes, depths, chances, escapes - escapes[suffixes])
    for parent, code, depth, chance, lent in zip(
        *(part[1:].tolist() for part in columns), strict=True
    ):
        words.append(f"{words[parent]} {symbols[code]}".lstrip())
        lines[depth].append(f"{chance:.7f}\t{words[-1]}" + f"\t{lent:.7f}" * (depth <= ORDER))
    sizes = [f"ngram {depth}={len(lines[depth])}" for depth in range(1, ORDER + 2)]
    sections = ["\n".join([f"\n\\{depth}-grams:", *lines[depth]]) for depth in range(1, ORDER + 2)]
    path.write_text("\n".join(["\\data\\", *sizes, *sections, "\n\\end\\\n"]))
