"""Write the page of `--report`. Matplotlib and Jinja2 are loaded only when one is asked for."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from unbraid.core.errors import UsageError
from unbraid.io.output_file import check_outputs, writing


def check_report(
    report: str | os.PathLike[str] | None,
    outputs: Iterable[Path | None] = (),
    inputs: Iterable[Any] = (),
) -> None:
    """Before any work. Only a page's name will do, lest `--report a.log b.log` replace a log."""
    if report is None:
        return
    if Path(report).suffix.lower() not in (".html", ".htm"):
        raise UsageError(
            f"A report is a web page; give it a name that ends in .html, not {report}."
        )
    files = [Path(input) for input in inputs if isinstance(input, str | os.PathLike)]
    check_outputs([Path(report), *outputs], files)
    for folder in files:
        if folder.is_dir() and Path(report).resolve().is_relative_to(folder.resolve()):
            raise UsageError(f"{report} is inside the input {folder}; write somewhere else.")


def write_page(path: Path, command: str, name: str, **values: Any) -> None:
    """`name` is the input's, of which the page shows no folder."""
    from unbraid.report.page import render

    page = render(f"{command}.html", command=command, name=Path(name).name, **values)
    with writing(path) as stream:
        stream.write(page.encode())
