"""A file that is wrong in one part is refused or gives an answer, and never harms the process.

`make test-bounds` turns a stray read in a kernel into an error that these would see.
"""

import json
import warnings

import pytest

import unbraid as ub
from tests.saved.crafting import crafted
from tests.saved.kinds import KINDS, write_inputs
from unbraid.core.model_files import ModelFile


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_inputs(folder)
    return folder


@pytest.mark.parametrize("name", KINDS)
def test_a_crafted_file_is_refused_or_answers(name, inputs, tmp_path):
    kind, path, faults, refused = KINDS[name], tmp_path / "model", [], 0
    kind.make().save(path)
    for change, file in crafted(ModelFile.read(path)):
        file.write(path)
        try:
            with warnings.catch_warnings(action="ignore"):  # Nonsense in may be NaN out.
                model = ub.load(path)
                json.dumps(model.describe())
                kind.ask(model, inputs)
        except ub.UnbraidError:
            refused += 1
        except Exception as error:
            faults.append(f"{change}: {error!r}"[:200])
    assert not faults, "\n".join(faults)
    assert refused
