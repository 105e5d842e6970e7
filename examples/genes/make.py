"""Write this folder's files again: python examples/genes/make.py"""

import textwrap
from pathlib import Path

import unbraid as ub

for name, count, seed in (("known", 100, 0), ("new", 5, 1)):
    made, path = ub.datasets.genome(count, seed=seed), Path(__file__).with_name(name)
    path.with_suffix(".fa").write_text("\n".join([f">{name}", *textwrap.wrap(made.dna, 100), ""]))
    lines = ["##gff-version 3"]
    for number, (strand, exons) in enumerate(made.genes, 1):
        phases, phase = {}, 0
        for start, end in exons if strand == "+" else reversed(exons):
            phases[start], phase = phase, (phase + start - end) % 3
        lines += [
            f"{name}\t.\tCDS\t{start + 1}\t{end}\t.\t{strand}\t{phases[start]}\tID=gene{number}"
            for start, end in exons
        ]
    path.with_suffix(".gff3").write_text("\n".join([*lines, ""]))
