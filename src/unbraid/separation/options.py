"""What a user may say about a split."""

from dataclasses import dataclass

from unbraid.core.checks import whole_number
from unbraid.core.errors import UsageError
from unbraid.separation.model import MAX_SOURCES
from unbraid.separation.paper.methods import check_options
from unbraid.separation.paper.window import DEFAULT_RADIUS, MAX_RADIUS


@dataclass(frozen=True, slots=True)
class SplitOptions:
    """Checked as it is made, so that a mistake is refused before any input is read."""

    sources: int | None = None
    method: str = "auto"
    overlap: bool | None = None
    radius: int = DEFAULT_RADIUS
    epsilon: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.sources is not None:
            whole_number("sources", self.sources, 1, MAX_SOURCES)
        whole_number("radius", self.radius, 0, MAX_RADIUS)
        whole_number("seed", self.seed, 0, 2**64 - 1)
        if self.method != "auto":
            check_options(self.method, sources=self.sources, epsilon=self.epsilon)
            if self.overlap not in (None, self.method == "overlap"):
                raise UsageError(f"The method {self.method} decides on overlap; leave that out.")
        elif self.epsilon is not None:
            raise UsageError("The default method has no threshold; leave out --epsilon.")
        if self.radius != DEFAULT_RADIUS and self.method != "overlap":
            raise UsageError("Only the method overlap has a window; leave out --radius.")
        if self.overlap and self.sources == 1:
            raise UsageError("One source has no other to share symbols with; leave out --overlap.")
