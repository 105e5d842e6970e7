"""Keep a spreadsheet from running text in a CSV file, in a way that our reader can undo."""

import polars as pl

# Text that already has apostrophes before the sign gets one more, so that undoing is exact.
_FORMULA = r"^'*[=+\-@]"
_NUMBER = r"^[+-]([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


def guarded(cells: pl.Series) -> pl.Series:
    """Put `'` before each text that starts like a formula."""
    risky = _is_risky(cells)
    return ("'" + cells).zip_with(risky, cells).alias(cells.name) if risky.any() else cells


def unguarded(cells: pl.Series) -> pl.Series:
    """The inverse of `guarded`."""
    marked = cells.str.starts_with("'")
    if not marked.any():
        return cells
    rest = cells.str.slice(1)
    return rest.zip_with(marked & _is_risky(rest), cells)


def _is_risky(cells: pl.Series) -> pl.Series:
    risky = cells.str.contains(_FORMULA)
    return risky & ~cells.str.contains(_NUMBER) if risky.any() else risky
