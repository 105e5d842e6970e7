"""The text that a reader of HTML would see, through resiliparse. Nothing is fetched or run."""

import re

from unbraid.core.errors import UsageError

# An HTML parser opens every unclosed formatting tag again in each paragraph, which takes
# quadratic time and memory. In a long page they become spans, which hold the same text.
_FORMATTING = r"(?:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?=[\s/>])"
_OPENING, _CLOSING = (re.compile(start + _FORMATTING, re.I) for start in ("<", "</"))
_FEW_TAGS = 600


def visible_text(html: str) -> str:
    """Words split by inline tags stay whole; blocks are set apart by one space.

    >>> visible_text("<p>V<b>ia</b>gra &amp; co<script>run()</script></p><p>next</p>")
    'Viagra & co next'
    """
    try:
        from resiliparse.extract.html2text import extract_plain_text
    except ImportError:
        raise UsageError(
            'Reading HTML needs an extra; install it with: pip install ".[html]"'
        ) from None
    if html.count("<") > _FEW_TAGS:
        html = _CLOSING.sub("</span", _OPENING.sub("<span", html))
    # Keeping the layout would indent nested lists, by quadratically many spaces.
    return str(
        extract_plain_text(html, preserve_formatting=False, list_bullets=False, alt_texts=False)
    )
