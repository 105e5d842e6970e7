"""What all the figures share: one width, two typefaces, the reports' colors and a white card.

The card is opaque, so a figure reads the same on a light page and on a dark one.
"""

from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np

from unbraid.report.colors import INK, MUTED, RULE, SANS_SERIF

EXAMPLES = Path(__file__).parents[2] / "examples"

WIDTH, MARGIN = 840, 24
RIGHT = WIDTH - MARGIN
# The advance of one character of code. Each run is stretched to it, whatever font the reader has.
CHARACTER = 7.2

_STYLE = (
    f"text{{font-family:{SANS_SERIF};white-space:pre}}"
    ".code{font-family:ui-monospace,Menlo,Consolas,'Liberation Mono',monospace;font-size:12px}"
)


def tint(color, strength=0.2):
    """The color mixed with white."""
    channels = (round(255 - strength * (255 - value)) for value in bytes.fromhex(color[1:]))
    return f"#{bytes(channels).hex()}"


def scale(low, high, start, end):
    """The function that places values from `low` to `high` between two coordinates."""
    return lambda value: start + (value - low) / (high - low) * (end - start)


class Canvas:
    """Coordinates are pixels from the top left. A text's `y` is that of its middle."""

    def __init__(self, height):
        self.height, self._elements = height, []

    def text(self, x, y, words, color=INK, anchor="start", size=13, bold=False):
        weight = 600 if bold else None
        anchor = None if anchor == "start" else anchor
        look = {"fill": color, "text_anchor": anchor, "font_weight": weight}
        self._add("text", words, x=x, y=y + 0.35 * size, font_size=size, **look)

    def title(self, x, y, words):
        self.text(x, y, words, size=14, bold=True)

    def note(self, x, y, words, anchor="start", color=MUTED):
        self.text(x, y, words, color, anchor, size=12)

    def code(self, x, y, words, color=INK, wash=None):
        """Returns where the next character would go."""
        width = CHARACTER * len(words)
        if wash:
            self.box(x, y - 9, width, 18, wash, radius=3)
        if shown := words.strip():
            start, length = x + CHARACTER * words.index(shown), CHARACTER * len(shown)
            self._add("text", shown, x=start, y=y + 4, fill=color, textLength=length, class_="code")
        return x + width

    def tile(self, x, y, symbol, color, size=20, strength=0.25):
        """A symbol on a square, centered on the point."""
        self.box(x - size / 2, y - size / 2, size, size, tint(color, strength), radius=3)
        self.text(x, y, symbol, "#fff" if strength > 0.7 else INK, "middle")

    def box(self, x, y, width, height, fill="none", stroke=None, radius=None):
        place = {"x": min(x, x + width), "y": min(y, y + height)}
        size = {"width": abs(width), "height": abs(height)}
        self._add("rect", **place, **size, rx=radius, fill=fill, stroke=stroke)

    def dot(self, x, y, color, radius=4, stroke=None):
        self._add("circle", cx=x, cy=y, r=radius, fill=color, stroke=stroke)

    def line(self, *points, color=RULE, width=1, dashed=False):
        self.path("M" + "L".join(map(_point, points)), color, width, dashed)

    def curve(self, start, end, color=RULE, width=1, dashed=False, upright=False):
        """An S that leaves and arrives level, or upright."""
        (x, y), (far_x, far_y) = start, end
        across, down = (x + far_x) / 2, (y + far_y) / 2
        bends = [(x, down), (far_x, down)] if upright else [(across, y), (across, far_y)]
        self.path(f"M{_point(start)}C{' '.join(map(_point, [*bends, end]))}", color, width, dashed)

    def arrow(self, start, end, color=MUTED, width=1.3):
        tail, tip = complex(*start), complex(*end)
        back = 7 * (tail - tip) / abs(tail - tip)
        left, right = (tip + back * np.exp(turn) for turn in (0.5j, -0.5j))
        self.line(start, end, color=color, width=width)
        self.line((left.real, left.imag), end, (right.real, right.imag), color=color, width=width)

    def path(self, steps, color, width=1, dashed=False):
        look = {"stroke_width": width, "stroke_dasharray": "4 3" if dashed else None}
        self._add("path", d=steps, fill="none", stroke=color, **look)

    def axis(self, place, ticks, y, label="{:,}"):
        for tick in ticks:
            self.line((place(tick), y), (place(tick), y + 4), color=MUTED)
            self.note(place(tick), y + 14, label.format(tick).replace("-", "−"), "middle")

    def key(self, x, y, colors):
        """A legend in one line, from a name to its color."""
        for name, color in colors.items():
            self.box(x, y - 6, 12, 12, color, radius=2)
            self.note(x + 17, y, name)
            x += 38 + 5.8 * len(name)

    def svg(self):
        size = f'width="{WIDTH}" height="{self.height}" viewBox="0 0 {WIDTH} {self.height}"'
        card = f'x=".5" y=".5" width="{WIDTH - 1}" height="{self.height - 1}" rx="8"'
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" {size} xml:space="preserve">',
                f"<style>{_STYLE}</style>",
                f'<rect {card} fill="#fff" stroke="{RULE}"/>',
                *self._elements,
                "</svg>\n",
            ]
        )

    def _add(self, tag, content=None, **attributes):
        written = " ".join(
            f'{name.rstrip("_").replace("_", "-")}="{_number(value)}"'
            for name, value in attributes.items()
            if value is not None
        )
        ending = "/>" if content is None else f">{escape(str(content))}</{tag}>"
        self._elements.append(f"<{tag} {written}{ending}")


def _number(value):
    return value if isinstance(value, str) else f"{round(float(value), 1):g}"


def _point(point):
    return " ".join(map(_number, point))
