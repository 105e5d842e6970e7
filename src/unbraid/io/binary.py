"""Refuse the files that would otherwise be read as one garbled log, and say what to do."""

import re

from unbraid.core.errors import InputError
from unbraid.io.input_file import InputFile

_KNOWN = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a workbook or a zip archive; save it as CSV, or unpack it",
    rb".{257}ustar(?:\0|  \0)|7z\xbc\xaf|Rar!\x1a": "an archive; unpack it",
    rb"\x1f\x8b|\x28\xb5\x2f\xfd": "compressed twice; unpack it once",
    rb"\x04\x22\x4d\x18": "compressed with LZ4; unpack it with lz4 -d",
    rb"ElfFile\0": "a Windows event log; save it as CSV from Event Viewer or Get-WinEvent",
    rb"LPKSHHRH": "a systemd journal; print it with journalctl --file",
    rb"SQLite format 3\0": "a database; export a table as CSV",
    rb"ARROW1\0|Obj\x01": "Arrow or Avro; save it as Parquet",
    rb"PAR1\x15": "Parquet; pass --format parquet",
    rb"%PDF-\d": "a PDF; extract its text first",
}


def require_text(file: InputFile) -> None:
    start = file.head[:4096]
    for magic, what in _KNOWN.items():
        if re.match(magic, start, re.DOTALL):
            raise InputError(f"{file.name} is {what}.")
    # A crash leaves one long run of NULs in a log. UTF-16 and binary files have many short ones.
    if sum(map(bool, start.split(b"\0"))) > max(len(start) // 20, 4):
        raise InputError(
            f"{file.name} is not {file.encoding.name} text; if it is text, name its encoding,"
            " for example --encoding utf-16."
        )
    # Text uses a handful of the 32 control codes. Packed or encrypted data uses them all.
    if len({byte for byte in start if byte < 32}) > 28 and start.count(b"\n") < len(start) // 128:
        raise InputError(f"{file.name} is not text; check the path, or unpack the file first.")
