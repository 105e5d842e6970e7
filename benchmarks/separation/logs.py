"""Real logs, mixed: the adjusted Rand index over events, as a mean for each kind of mix."""

import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import unbraid as ub
from benchmarks.separation.remix import KINDS, sample_of
from benchmarks.separation.weights import fit_weights, training_pairs
from unbraid.separation.by_cues import Survey, find_by_cues

_HEADER = ["Method", *KINDS, "all", "CPU s a file"]


def mixes(options):
    def rows():
        yield _row("Default", options, _split)
        yield _row("Default, from raw timestamped lines", options, _split_raw_lines)
        yield _row(
            "Default, `sources` given", options, lambda mix: _split(mix, sources=_count(mix))
        )
        yield _row("Default, without times", options, lambda mix: _split(mix, time=False))
        yield _row("Default, without text", options, lambda mix: _split(_wordless(mix)))
        yield _row("Section 4.1, k given", options, _known_k)

    return _HEADER, rows()


def left_out(options):
    """For each mix, the weights are fitted again without any of the systems in it."""
    pairs = training_pairs(options.data)

    def labels(mix):
        sample, wording = sample_of(mix)
        survey = Survey.of(sample, wording)
        weights = fit_weights(pairs, survey.kind, without=set(mix["truth"]))
        return find_by_cues(survey, None, weights).sources[sample.codes]

    return _HEADER[:-1], [_row("Default, its systems left out", options, labels)[:-1]]


def _row(name, options, labels_of):
    scores, seconds = {}, []
    for kind in KINDS:
        for path in sorted(options.data.glob(f"mixes/{kind}-*")):
            mix = pl.read_csv(path, try_parse_dates=True)
            start = time.process_time()
            labels = labels_of(mix)
            seconds.append(time.process_time() - start)
            truth = mix["truth"].rank("dense").to_numpy()
            scores.setdefault(kind, []).append(ub.metrics.adjusted_rand_index(truth, labels))
    means = [*map(np.mean, scores.values()), np.mean(list(scores.values()))]
    return [name, *(f"{mean:.3f}" for mean in means), f"{np.median(seconds):.2f}"]


def _count(mix):
    return mix["truth"].n_unique()


def _split(mix, **options):
    return ub.split(mix.drop("truth"), workers=1, **options).labels


def _split_raw_lines(mix):
    lines = mix["time"].dt.strftime("%Y-%m-%dT%H:%M:%S%.3fZ") + " " + mix["message"].fill_null("")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "mix.log")
        path.write_text("\n".join(lines) + "\n")
        return ub.split(path, workers=1).labels


def _wordless(mix):
    return mix.select("time", "truth", event=sample_of(mix)[0].codes)


def _known_k(mix):
    return _split(mix, method="known-k", sources=_count(mix))
