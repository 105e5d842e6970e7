import json

import numpy as np
import pytest
import safetensors.numpy

from unbraid import ModelFileError, UsageError
from unbraid.core import model_files
from unbraid.core.files import replacing
from unbraid.core.model_files import ModelFile, symbols_to_json


def test_replacing_keeps_permissions_and_follows_links(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old")
    target.chmod(0o600)
    link.symlink_to(target)
    with replacing(link) as stream:
        stream.write(b"new")
        assert target.read_text() == "old"
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)
    assert link.is_symlink()


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "out"):
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_an_error_names_the_output_and_not_its_draft(tmp_path):
    with pytest.raises(FileNotFoundError) as caught, replacing(tmp_path / "no" / "out"):
        pass
    assert caught.value.filename == str(tmp_path / "no" / "out")


@pytest.fixture
def saved(tmp_path):
    arrays = {"strided": np.arange(10)[::2], "grid": np.eye(2), "none": np.empty((0, 3), np.int32)}
    symbols = symbols_to_json([7, "7", b"7", (7, "a"), None, 0.5])
    ModelFile("test", {"symbols": symbols, "n": 3}, arrays).write(tmp_path / "m")
    return tmp_path / "m"


def test_a_model_reads_back(saved):
    file = ModelFile.read(saved)
    assert (file.kind, file.field("n", int)) == ("test", 3)
    assert file.array("strided", np.int64, (5,), within=(0, 8)).tolist() == [0, 2, 4, 6, 8]
    assert file.array("none", np.int32, (None, 3)).shape == (0, 3)
    assert file.symbols("symbols") == [7, "7", b"7", (7, "a"), None, 0.5]


@pytest.mark.parametrize(
    "use",
    [
        lambda file: file.array("absent", np.int64),
        lambda file: file.array("strided", np.int32),
        lambda file: file.array("strided", np.int64, (4,)),
        lambda file: file.array("strided", np.int64, within=(0, 7)),
        lambda file: file.array("grid", np.float64),
        lambda file: file.field("n", str),
        lambda file: file.symbols("n"),
    ],
)
def test_parts_are_checked(saved, use):
    with pytest.raises(ModelFileError):
        use(ModelFile.read(saved))


def test_no_cut_or_changed_byte_gives_other_contents(saved):
    whole, original = saved.read_bytes(), ModelFile.read(saved)
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            saved.write_bytes(damaged)
            try:
                file = ModelFile.read(saved)
            except ModelFileError:
                continue
            assert file.fields == original.fields
            assert file.arrays.keys() == original.arrays.keys()
            assert all(np.array_equal(file.arrays[k], v) for k, v in original.arrays.items())


def test_later_and_foreign_files_are_named(saved):
    header = json.dumps({"version": model_files.FORMAT_VERSION + 1})
    saved.write_bytes(safetensors.numpy.save({}, {"unbraid": header}))
    with pytest.raises(ModelFileError, match="later unbraid"):
        ModelFile.read(saved)
    saved.write_bytes(safetensors.numpy.save({"weights": np.eye(2)}))
    with pytest.raises(ModelFileError, match="not an unbraid model"):
        ModelFile.read(saved)


def test_symbols_that_json_cannot_hold_are_refused():
    with pytest.raises(UsageError, match="frozenset"):
        symbols_to_json([frozenset()])
