"""Exons and chains of them, spelled out on strings."""

import math

STOPS = ("TAA", "TAG", "TGA")


def reverse_complement(dna):
    return dna[::-1].translate(str.maketrans("ACGT", "TGCA"))


def codons(dna):
    return [dna[at : at + 3] for at in range(0, len(dna) - 2, 3)]


def is_open(dna):
    return not any(codon in STOPS or codon == "NNN" for codon in codons(dna))


def exons(dna, starts, acceptors, donors):
    """Each is (start, end, bases of its first codon that lie before it, is first, is last)."""
    beginnings = [(at, 0, True) for at in starts]
    beginnings += [(at, carried, False) for at in acceptors for carried in range(3)]
    found = set()
    for start, carried, is_first in beginnings:
        first = start + -carried % 3
        for end in range(start + 3, len(dna) + 1):
            if end in donors and is_open(dna[first:end]):
                found.add((start, end, carried, is_first, False))
            in_frame = (end - first) % 3 == 0 and end > first
            if in_frame and dna[end - 3 : end] in STOPS and is_open(dna[first : end - 3]):
                found.add((start, end, carried, is_first, True))
    return found


def may_follow(dna, earlier, later):
    """Whether an intron between two exons keeps the frame and makes no stop codon."""
    start, end, carried, _, is_last = earlier
    if is_last or later[3] or (carried + end - start) % 3 != later[2]:
        return False
    return dna[end - later[2] : end] + dna[later[0] :][: -later[2] % 3] not in STOPS


def chains(exons, gap, edge, length):
    """Every chain, as its log weight and its rows. An exon is (start, end, left, right, score)."""
    yield 0.0, ()
    growing = [(edge(e[2], e[0]) + e[4], (row,)) for row, e in enumerate(exons)]
    while growing:
        weight, rows = growing.pop()
        last = exons[rows[-1]]
        yield weight + edge(last[3], length - last[1]), rows
        for row, exon in enumerate(exons):
            if (
                exon[0] >= last[1]
                and (step := gap(last[3], exon[2], exon[0] - last[1])) > -math.inf
            ):
                growing.append((weight + step + exon[4], (*rows, row)))
