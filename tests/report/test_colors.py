"""The colors, as people with each kind of color blindness see them."""

from itertools import combinations

import pytest
from coloraide import Color

from unbraid.report.colors import BLUE, GRAY, INK, MUTED, RED, RUST, WASH
from unbraid.report.lanes import LANE_COLORS

# In CIEDE2000, where 1 or 2 is just noticeable. The palette's nearest pair, to a tritanope, is 8.
CLEARLY_APART = 7.5


@pytest.mark.parametrize("vision", [None, "protan", "deutan", "tritan"])
@pytest.mark.parametrize(
    "colors", [(*LANE_COLORS, "white"), (GRAY, BLUE, RED, "white")], ids=["lanes", "marks"]
)
def test_colors_that_meet_can_be_told_apart(colors, vision):
    seen = {name: Color(name).filter(vision) if vision else Color(name) for name in colors}
    for one, other in combinations(colors, 2):
        assert seen[one].delta_e(seen[other], method="2000") > CLEARLY_APART, (one, other)


@pytest.mark.parametrize("color", [INK, MUTED, BLUE, RUST])
def test_text_has_the_contrast_that_wcag_asks_for(color):
    assert Color(color).contrast(WASH) >= 4.5
