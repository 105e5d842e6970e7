"""The gene model: sensors, and the weights that make their evidence one score for each exon."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid.core.arrays import Bytes, Floats
from unbraid.core.model_files import ModelFile
from unbraid.core.progress import Progress, silent
from unbraid.genes.candidates import PRIOR_WEIGHTS, Sensors
from unbraid.genes.choosing import Shortlist, choose_genes
from unbraid.genes.content import TABLES, Content
from unbraid.genes.dna import reverse_complement
from unbraid.genes.fitting import fit_weights
from unbraid.genes.lattice import Exons, Lattice
from unbraid.genes.lengths import Lengths
from unbraid.genes.proteins import END, Proteins
from unbraid.genes.sites import SiteModel
from unbraid.genes.structure import Example, Gene
from unbraid.genes.windows import Window


@dataclass(frozen=True)
class GeneModel:
    sensors: Sensors
    weights: Floats

    @classmethod
    def learn(
        cls, examples: Sequence[Example], workers: int | None = None, progress: Progress = silent
    ) -> GeneModel:
        weights = fit_weights(examples, workers, progress)
        sensors = Sensors.learn(examples)
        # The content tables come last among the evidence. Weighed and added, they are one.
        sensors = replace(sensors, content=sensors.content.merged(weights[-TABLES:]))
        return cls(sensors, np.append(weights[:-TABLES], 1.0))

    def search(self, window: Window, both_strands: bool) -> Shortlist:
        exons, length = self._scored(window.dna), len(window.dna)
        if both_strands:
            reverse = self._scored(reverse_complement(window.dna)).mirrored(length)
            exons = Exons.join([exons, reverse])
        chances = Lattice(exons, length, self.sensors.lengths).chances(exons.scores)
        return Shortlist.of(window, exons, chances)

    def conclude(self, shortlists: Sequence[Shortlist]) -> list[Gene]:
        return choose_genes(shortlists, self._shortest_intron)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        sensors = self.sensors
        arrays: dict[str, NDArray[Any]] = sensors.content.to_arrays() | sensors.lengths.to_arrays()
        for site in sensors.sites:
            arrays |= site.to_arrays()
        return {**arrays, "weights": self.weights, "proteins": sensors.proteins.acids}

    @classmethod
    def from_file(cls, file: ModelFile) -> GeneModel:
        acids = file.array("proteins", np.uint8, within=(0, END))
        file.require(len(acids) > 0, "proteins")
        sites = [SiteModel.from_file(file, kind) for kind in range(4)]
        sensors = Sensors(sites, Content.from_file(file), Proteins(acids), Lengths.from_file(file))
        shape = (len(PRIOR_WEIGHTS) - TABLES + 1,)
        return cls(sensors, file.array("weights", np.float64, shape, (-1e3, 1e3)))

    @cached_property
    def _shortest_intron(self) -> int:
        return int(np.isfinite(self.sensors.lengths.introns).argmax())

    def _scored(self, dna: Bytes) -> Exons:
        exons, evidence = self.sensors.candidates(dna)
        return replace(exons, scores=self.weights @ evidence)
