"""FASTA and FASTQ, through dnaio."""

import io
from codecs import BOM_UTF8
from collections.abc import Iterator

import polars as pl

from unbraid.core.errors import InputError, UsageError
from unbraid.io.compression import uncompressed_name
from unbraid.io.input_file import InputFile

_EXTENSIONS = {
    **dict.fromkeys((".fa", ".fasta", ".fas", ".fna", ".faa", ".ffn"), "fasta"),
    **dict.fromkeys((".fq", ".fastq"), "fastq"),
}
_SYMBOLS_PER_BLOCK = 1 << 22


def reads_format(file: InputFile, stated: str | None = None) -> str | None:
    """`fasta` or `fastq` if the user, the file's name or plainly its first lines say so."""
    if stated:
        return _EXTENSIONS.get(f".{stated.lower()}")
    if file.path and (suffix := uncompressed_name(file.path).suffix.lower()) in _EXTENSIONS:
        return _EXTENSIONS[suffix]
    lines = file.head.removeprefix(BOM_UTF8).split(b"\n", 4)[:4]
    if len(lines) > 1 and lines[1].strip().isalpha():
        if len(lines) == 4 and lines[0].startswith(b"@") and lines[2].startswith(b"+"):
            return "fastq"
        if lines[0].startswith(b">") and (lines[1].isupper() or not lines[1].strip(b"acgtun\r")):
            return "fasta"
    return None


def read_blocks(file: InputFile, format: str) -> Iterator[pl.DataFrame]:
    """Tables of `id` (the header's first word) and `sequence`; one at least."""
    try:
        import dnaio
    except ImportError:
        raise UsageError(
            f'Reading {format.upper()} needs an extra; install it with: pip install ".[bio]"'
        ) from None
    reader = dnaio.FastqReader if format == "fastq" else dnaio.FastaReader
    names: list[str] = []
    sequences: list[str] = []
    symbols = 0
    try:
        for record in reader(io.BufferedReader(_Stream(file.chunks()))):
            names.append(record.id)
            sequences.append(record.sequence)
            symbols += len(sequences[-1]) + 1
            if symbols > _SYMBOLS_PER_BLOCK:
                yield _table(names, sequences)
                names, sequences, symbols = [], [], 0
    except (dnaio.FileFormatError, UnicodeError, ValueError) as error:
        cause = " ".join(str(error).split())[:300]
        raise InputError(
            f"{file.name} is not valid {format.upper()} ({cause}); repair it."
        ) from None
    yield _table(names, sequences)


def _table(names: list[str], sequences: list[str]) -> pl.DataFrame:
    return pl.DataFrame(
        [pl.Series("id", names, pl.String), pl.Series("sequence", sequences, pl.String)]
    )


class _Stream(io.RawIOBase):
    """Chunks of bytes as a file, without a leading byte-order mark."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(next(self._chunks, b"").removeprefix(BOM_UTF8))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count], self._rest = self._rest[:count], self._rest[count:]
        return count
