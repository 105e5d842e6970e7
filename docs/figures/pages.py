"""The first picture of each page that `--report` writes for the examples."""

import base64
import re
import tempfile
from pathlib import Path

import unbraid as ub
from docs.figures.canvas import EXAMPLES

PADDING = 12


def example_split():
    return _picture(ub.split(EXAMPLES / "app.log").report)


def example_cases():
    return _picture(ub.cases(EXAMPLES / "checkouts.csv").report)


def example_scores():
    log = EXAMPLES / "behavior/backups.log"
    return _picture(lambda page: ub.score(log, session_pattern=r"job-\d+", report=page))


def _picture(write_page):
    """With a white margin, and no more digits than can be seen."""
    with tempfile.TemporaryDirectory() as folder:
        write_page(page := Path(folder, "page.html"))
        encoded = re.search('<img src="data:[^,]*,([^"]*)', page.read_text(encoding="utf-8"))[1]
    picture = base64.b64decode(encoded).decode()
    size = re.search(r'width="([\d.]+)pt" height="([\d.]+)pt" viewBox="[^"]*"', picture)
    width, height = (round(float(side)) + 2 * PADDING for side in size.groups())
    frame = (
        f'width="{width}pt" height="{height}pt" viewBox="-{PADDING} -{PADDING} {width} {height}"'
    )
    picture = picture.replace(size[0], f'{frame} style="background: #fff"')
    return re.sub(r"(?m)^[ML] .*", lambda step: re.sub(r"(\.\d\d)\d+", r"\1", step[0]), picture)


FIGURES = example_split, example_cases, example_scores
