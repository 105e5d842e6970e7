"""Recognize the files that are neither tables nor logs: DNA and mail."""

from unbraid.io.dna.genbank import is_genbank
from unbraid.io.dna.reads import reads_format
from unbraid.io.extensions import is_log_name
from unbraid.io.input_file import InputFile
from unbraid.io.mail.mailboxes import mail_format


def other_format(file: InputFile, stated: str | None = None) -> str | None:
    """One of `formats.READERS` if the user, the file's name or plainly its start says so."""
    if not stated and file.path and is_log_name(file.path):
        return None
    if is_genbank(file, stated):
        return "genbank"
    return reads_format(file, stated) or mail_format(file, stated)
