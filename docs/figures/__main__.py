"""Redraw the manual's pictures: `python -m docs.figures [MODULE...]`.

Each is computed by unbraid itself, on `examples/` or on seeded data. The charts of experiments
come from `benchmarks/`.
"""

import sys
from importlib import import_module
from pathlib import Path

FOLDER = Path(__file__).parent
MODULES = sorted({path.stem for path in FOLDER.glob("*.py")} - {"__main__", "canvas"})

if __name__ == "__main__":
    for module in sys.argv[1:] or MODULES:
        for draw in import_module(f"docs.figures.{module}").FIGURES:
            name = draw.__name__.replace("_", "-")
            (FOLDER / f"{name}.svg").write_text(draw(), encoding="utf-8")
