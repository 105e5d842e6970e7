"""FASTA and FASTQ, through dnaio."""

import io
import re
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
_DESCRIBED = re.compile(rb"^((?:\xef\xbb\xbf)?[>@][ \t]*\S+)[ \t][^\r\n]*", re.MULTILINE)
_MOST_BLANKS = 100
_CONTINUED = "\x01"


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
    names: list[str] = []
    sequences: list[str] = []
    symbols = 0
    for name, sequence in _records(file.name, file.chunks(), format):
        names.append(name)
        sequences.append(sequence)
        symbols += len(sequence) + 1
        if symbols > _SYMBOLS_PER_BLOCK:
            yield _table(names, sequences)
            names, sequences, symbols = [], [], 0
    yield _table(names, sequences)


def read_pieces(file: InputFile, format: str) -> Iterator[tuple[int, str, str]]:
    """A record's number and id with each piece of its sequence, so that none is held whole."""
    chunks = _with_breaks(file.chunks()) if format == "fasta" else file.chunks()
    number, id = -1, ""
    for name, sequence in _records(file.name, chunks, format):
        if name != _CONTINUED:
            number, id = number + 1, name
        yield number, id, sequence


def stream_of(chunks: Iterator[bytes]) -> io.BufferedReader:
    """Chunks as a file, without a leading byte-order mark."""
    return io.BufferedReader(_Stream(chunks))


def _records(name: str, chunks: Iterator[bytes], format: str) -> Iterator[tuple[str, str]]:
    try:
        import dnaio
    except ImportError:
        raise UsageError(
            f'Reading {format.upper()} needs an extra; install it with: pip install ".[bio]"'
        ) from None
    reader = dnaio.FastqReader if format == "fastq" else dnaio.FastaReader
    try:
        chunks = _without_last_blanks(chunks) if format == "fastq" else chunks
        for record in reader(stream_of(map(_without_accents, chunks))):
            yield record.id or "".join(record.name.split()[:1]), record.sequence
    except InputError:
        raise
    except (dnaio.FileFormatError, UnicodeError, ValueError) as error:
        cause = " ".join(str(error).split())[:300]
        remedy = "give each record four lines" if format == "fastq" else "repair it"
        raise InputError(f"{name} is not valid {format.upper()} ({cause}); {remedy}.") from None


def _without_accents(chunk: bytes) -> bytes:
    """dnaio refuses them even in a header's description, which is not used."""
    return chunk if chunk.isascii() else _DESCRIBED.sub(rb"\1", chunk)


def _without_last_blanks(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """FASTQ up to the end of its last record, whose fourth line may be blank too."""
    held, lines = b"", 0
    for chunk in chunks:
        text = (held + chunk).rstrip()
        held, lines = (held + chunk)[len(text) :][:_MOST_BLANKS], lines + text.count(b"\n")
        yield text
    yield b"".join(held.splitlines(keepends=True)[: -lines % 4 if lines else 0])


def _with_breaks(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Begin a record of its own after each chunk that ends amid a sequence."""
    in_header = in_record = False
    for chunk in chunks:
        if in_record and not in_header:
            yield f"\n>{_CONTINUED}\n".encode()
        yield chunk
        header, line_end = chunk.rfind(b">"), chunk.rfind(b"\n")
        in_header = header > line_end or (in_header and line_end < 0)
        in_record |= header >= 0


def _table(names: list[str], sequences: list[str]) -> pl.DataFrame:
    return pl.DataFrame(
        [pl.Series("id", names, pl.String), pl.Series("sequence", sequences, pl.String)]
    )


class _Stream(io.RawIOBase):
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
