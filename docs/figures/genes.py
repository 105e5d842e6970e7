"""How coding regions are found."""

import numpy as np

import unbraid as ub
from docs.figures.canvas import EXAMPLES, MARGIN, RIGHT, Canvas, scale
from unbraid.genes.candidates import WEAKEST_SITE
from unbraid.genes.dna import encode
from unbraid.genes.lattice import Lattice
from unbraid.genes.sites import padded_triples
from unbraid.report.colors import BLUE, GRAY, INK, MUTED, ORANGE

GENES = EXAMPLES / "genes"
START, END = 400, 1750  # The first gene, and a little on each side.
LEFT = 150
place = scale(START, END, LEFT, RIGHT)


def gene_steps():
    finder = ub.GeneFinder.learn(GENES / "known.fa", GENES / "known.gff3")
    letters = "".join((GENES / "new.fa").read_text().splitlines()[1:])
    model, dna, canvas = finder._method, encode(letters, "new"), Canvas(590)
    _sites(canvas, model.sensors.sites, dna)
    exons = model._scored(dna)
    _candidates(canvas, exons)
    chances = Lattice(exons, len(dna), model.sensors.lengths).chances(exons.scores).of_exons
    _probabilities(canvas, exons, chances)
    rows = [line.split("\t") for line in (GENES / "new.gff3").read_text().splitlines()[1:]]
    _gene(canvas, 486, "Gene", finder.find(GENES / "new.fa").select("start", "end").rows(), BLUE)
    _gene(canvas, 520, "Truth", [(int(row[3]) - 1, int(row[4])) for row in rows], INK)
    canvas.line((LEFT, 548), (RIGHT, 548), color=MUTED)
    canvas.axis(place, range(START, END, 200), 548)
    canvas.note(MARGIN, 562, "base")
    return canvas.svg()


def _sites(canvas, models, dna):
    canvas.title(MARGIN, 30, "Sites")
    canvas.note(LEFT, 30, "the taller, the likelier")
    triples, names = padded_triples(dna), ("start codons", "acceptors", "donors", "stop codons")
    for row, (model, name) in enumerate(zip(models, names, strict=True)):
        found, floor = model.candidates(triples), 74 + 34 * row
        found = found[(found > START) & (found < END)]
        heights = 3 * (model.scores(triples, found) - WEAKEST_SITE)
        stems = zip(place(found[heights > 0]), heights[heights > 0], strict=True)
        canvas.note(MARGIN, floor - 8, name)
        canvas.line((LEFT, floor), (RIGHT, floor))
        canvas.path("".join(f"M{x:.1f} {floor}v-{height:.1f}" for x, height in stems), ORANGE, 1.8)


def _candidates(canvas, exons):
    (shown,) = np.nonzero((exons.starts > START) & (exons.ends < END))
    exons = exons[shown[np.argsort(-exons.scores[shown])]]
    shelves = _shelves(exons.starts, exons.ends)
    pitch = 150 / (shelves.max() + 1)
    lines = np.column_stack([place(exons.starts), 360 - pitch * shelves, place(exons.ends)])
    for chosen, color in ((exons.scores <= 0, GRAY), (exons.scores > 0, BLUE)):
        canvas.path(
            "".join("M{:.0f} {:.1f}H{:.0f}".format(*line) for line in lines[chosen]), color, 0.6
        )
    canvas.title(MARGIN, 270, "Candidates")
    canvas.note(MARGIN, 290, f"{len(shown)} possible exons;")
    canvas.note(MARGIN, 306, "the best are blue")


def _probabilities(canvas, exons, chances):
    changes = np.zeros(exons.ends.max() + 1)
    np.add.at(changes, exons.starts, chances)
    np.subtract.at(changes, exons.ends, chances)
    coding = changes.cumsum().round(2)
    edges = START + 1 + np.flatnonzero(np.diff(coding[START:END]))
    steps = [(place(at), 452 - 56 * coding[side]) for at in edges for side in (at - 1, at)]
    canvas.line((LEFT, 452), *steps, (RIGHT, 452), color=BLUE, width=1.5)
    canvas.title(MARGIN, 416, "Probability")
    canvas.note(MARGIN, 436, "that a base codes")


def _shelves(starts, ends):
    """For each range in turn, the lowest row on which it meets no earlier one."""
    shelves = np.zeros(len(starts), int)
    for at, (start, end) in enumerate(zip(starts, ends, strict=True)):
        taken = shelves[:at][(starts[:at] < end + 4) & (ends[:at] + 4 > start)]
        shelves[at] = np.setdiff1d(np.arange(at + 1), taken)[0]
    return shelves


def _gene(canvas, y, name, exons, color):
    canvas.title(MARGIN, y, name)
    spans = [(place(start), place(end)) for start, end in exons if end < END]
    canvas.line((spans[0][0], y), (spans[-1][1], y), color=color)
    for left, right in spans:
        canvas.box(left, y - 8, right - left, 16, color, radius=2)


FIGURES = (gene_steps,)
