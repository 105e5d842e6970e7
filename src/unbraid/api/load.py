"""Open any saved model."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from unbraid.core.errors import ModelFileError
from unbraid.core.model_files import ModelFile

# For each kind of file, the class that opens it. Such a class has `from_file(file: ModelFile)`,
# and `describe()`, which gives `unbraid inspect` a dictionary of JSON values.
KINDS = {
    "cases": "unbraid.api.linking.model:CaseModel",
    "edit-index": "unbraid.api.matching.edit_index:EditIndex",
    "profiles": "unbraid.api.behavior.profiles:Profiles",
    "markov": "unbraid.api.markov.model:MarkovModel",
    "suffix-tree": "unbraid.api.markov.suffix_tree:SuffixTree",
    "spam": "unbraid.api.spam.spam_filter:SpamFilter",
    "genes": "unbraid.api.genes.finder:GeneFinder",
    "split": "unbraid.api.splitting.model:SplitModel",
}


def load(path: str | os.PathLike[str], kind: str | None = None) -> Any:
    """Open a saved model or index. No code in the file is ever run.

    Args:
        path: The file that `save` or `--save` wrote.
        kind: If given, any other kind of model is refused.

    >>> import tempfile, unbraid as ub
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ub.Profiles.learn([["open", "close"]] * 50).save(f"{folder}/model")
    ...     ub.load(f"{folder}/model")
    Profiles(50 sessions, 0 users)
    """
    file = ModelFile.read(Path(path))
    if kind is not None and file.kind != kind:
        raise ModelFileError(f"{path} holds a model of kind {file.kind!r}; this needs {kind!r}.")
    if file.kind not in KINDS:
        raise ModelFileError(
            f"{path} holds a model of unknown kind {file.kind!r}; upgrade unbraid."
        )
    module, name = KINDS[file.kind].split(":")
    return getattr(import_module(module), name).from_file(file)


def is_model(path: Path) -> bool:
    """Whether a file begins as a saved model does, however damaged the rest may be."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(40)[8:].startswith(b'{"__metadata__":{"unbraid"')
