import pytest

from unbraid import InputError
from unbraid.io import input_file
from unbraid.io.dna.reads import read_blocks, reads_format

pytest.importorskip("dnaio")


def read(tmp_path, text):
    (tmp_path / "in").write_bytes(text.encode())
    file = input_file.InputFile(tmp_path / "in")
    return [row for block in read_blocks(file, reads_format(file)) for row in block.rows()]


@pytest.mark.parametrize(
    "text",
    [
        ">a\nACGT\n>b\n",
        "\ufeff> a β-globin\r\nAC\r\nGT\r\n\r\n>b (empty)\r\n",
        "@a\nACGT\n+\n@III\n@b\n\n+\n\n",
        "@a café\r\nACGT\r\n+\r\nIIII\r\n@b\r\n\r\n+\r\n\r\n\r\n\r\n",
    ],
)
def test_reads_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == [("a", "ACGT"), ("b", "")]


@pytest.mark.parametrize("end", ["", "\n", "\n\n\n"])
def test_fastq_may_end_anyhow(tmp_path, monkeypatch, end):
    monkeypatch.setattr(input_file, "CHUNK_BYTES", 3)
    assert read(tmp_path, f"@a\nAC\n+\nII{end}") == [("a", "AC")]


def test_fastq_that_is_cut_short_is_refused(tmp_path):
    with pytest.raises(InputError, match="not valid FASTQ"):
        read(tmp_path, "@a\nAC\n+\nII\n@b\nAC\n")
