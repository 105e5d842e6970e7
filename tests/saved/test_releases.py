"""What a release saved opens in every later one, and gives the same answers."""

import json
import shutil
import zipfile

import pytest

import unbraid as ub
from tests.saved.kinds import KINDS, RELEASES
from unbraid.api.load import KINDS as LOADABLE
from unbraid.core.model_files import ModelFile

KEPT = [
    (archive.stem, name.removesuffix(".model"))
    for archive in sorted(RELEASES.glob("*.zip"))
    for name in sorted(path.name for path in zipfile.Path(archive).iterdir())
    if name.endswith(".model")
]


def close_to(answers):
    if isinstance(answers, dict):
        return {name: close_to(part) for name, part in answers.items()}
    if isinstance(answers, list):
        return [close_to(part) for part in answers]
    return pytest.approx(answers, rel=1e-3, abs=1e-4) if isinstance(answers, float) else answers


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    for archive in RELEASES.glob("*.zip"):
        shutil.unpack_archive(archive, folder / archive.stem)
    return folder


def test_every_kind_of_file_is_kept(releases):
    assert {ModelFile.read(path).kind for path in releases.glob("*/*.model")} == set(LOADABLE)


@pytest.mark.parametrize(("release", "name"), KEPT)
def test_a_released_file_gives_the_same_answers(releases, release, name, tmp_path):
    folder, ask = releases / release, KINDS[name].ask
    expected = close_to(json.loads((folder / f"{name}.answers.json").read_text()))
    model = ub.load(folder / f"{name}.model")
    assert ask(model, folder) == expected
    model.save(tmp_path / "again")
    assert ask(ub.load(tmp_path / "again"), folder) == expected
