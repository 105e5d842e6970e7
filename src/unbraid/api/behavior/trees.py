"""A profile's suffix tree, in the user's own symbols."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from unbraid.api.behavior.knowledge import Knowledge
from unbraid.api.events.vocabulary import look_up
from unbraid.behavior.sessions import BOUNDARY, NOBODY
from unbraid.behavior.trees import Trees
from unbraid.core.errors import UsageError
from unbraid.core.model_files import ModelFile
from unbraid.io.columns import distinct_names
from unbraid.markov.slots import SYMBOL

if TYPE_CHECKING:
    from unbraid.api.markov.suffix_tree import SuffixTree


def tree_of(known: Knowledge, user: Hashable) -> SuffixTree:
    from unbraid.api.markov.suffix_tree import SuffixTree

    name, code = "everyone", 0
    if user is not None:
        (code,) = look_up(known.users, [user]).tolist()
        if code == NOBODY or code not in known.detector.history.users:
            raise UsageError(f"These profiles have no user {user!r}.")
        name, code = ("personal", code) if "personal" in known.detector.panels else (name, 0)
    method = known.detector.panel(name).method
    if not isinstance(method, Trees):
        raise UsageError("These profiles have no trees; learn them with --method tree.")
    symbols, arrays = known.reading.names.symbols, method.trees[code].to_arrays("")
    nodes = arrays["nodes"] = arrays["nodes"].copy()
    nodes[nodes[:, SYMBOL] == BOUNDARY, SYMBOL] = len(symbols)
    names = distinct_names([*map(str, symbols), "|"])
    return SuffixTree.from_file(ModelFile("suffix-tree", {"symbols": names}, arrays))
