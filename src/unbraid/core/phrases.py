"""Numbers and users' text, as a person should read them on a terminal or a page."""


def harmless(text: object, width: int | None = None) -> str:
    r"""A user's text with its control codes spelled out, and cut to `width` characters.

    >>> print(harmless("\x1b[2Jgone\n"))
    \x1b[2Jgone\n
    """
    shown = "".join(
        character if character.isprintable() else ascii(character)[1:-1]
        for character in str(text)[: None if width is None else width + 1].replace("\t", " ")
    )
    return shown if width is None or len(shown) <= width else shown[: width - 1] + "…"


def counted(count: int, noun: str) -> str:
    """`1 line`, `2,000 lines`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """Never 0% for what happens.

    >>> percent(0.311), percent(0.0001), percent(0)
    ('31.1%', '<0.1%', '0.0%')
    """
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"
