"""Run the paper's experiments, print their tables, and refresh docs/paper.md and its figures."""

import argparse
import re
from pathlib import Path

from benchmarks.paper import languages, mixtures, variance
from benchmarks.paper.figures import draw

DOCS = Path(__file__).parents[2] / "docs"


def replace_results(page, name, results):
    start, end = f"<!-- {name}: written by benchmarks.paper -->", "<!-- end -->"
    block = re.compile(f"{re.escape(start)}.*?{end}", re.DOTALL)
    page.write_text(block.sub(lambda _: f"{start}\n{results}\n{end}", page.read_text()))


def main():
    experiments = {
        "variance": variance.against_simulation,
        "length": lambda: mixtures.error_by_length(options.with_default),
        "colt04": lambda: mixtures.against_colt04(options.with_default),
        "order": lambda: mixtures.higher_orders(options.with_default),
        "noise": lambda: mixtures.noisy_sources(options.with_default),
        "languages": lambda: languages.english_and_spanish(options.fortunes, options.with_default),
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks.paper", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=experiments, default=list(experiments))
    parser.add_argument("--fortunes", type=Path, default=languages.FORTUNES, metavar="FOLDER")
    parser.add_argument("--without-default", dest="with_default", action="store_false")
    options = parser.parse_args()
    if "languages" in options.only and not languages.available(options.fortunes):
        parser.error(f"no text in {options.fortunes}; run `apt install fortunes fortunes-es`")

    for name in options.only:
        charts = experiments[name]()
        tables = "\n\n".join(chart.table() for chart in charts)
        print(tables, end="\n\n", flush=True)
        figure = f"figures/paper-{name}.svg"
        draw(charts, DOCS / figure)
        picture = f"![{'; '.join(chart.title for chart in charts)}]({figure})"
        numbers = f"<details><summary>The numbers</summary>\n\n{tables}\n\n</details>"
        replace_results(DOCS / "paper.md", name, f"{picture}\n\n{numbers}")


if __name__ == "__main__":
    main()
