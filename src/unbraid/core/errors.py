"""Errors that a user can fix. Each message is one line: the cause, then the remedy."""


class UnbraidError(Exception):
    """Base of every error that unbraid raises on purpose."""


class UsageError(UnbraidError, ValueError):
    """An argument is out of range, or two arguments contradict each other."""


class InputError(UnbraidError, ValueError):
    """The input cannot be read, or could be read in more than one way."""


class LimitError(InputError):
    """The input is past one of the documented limits of size."""


class ModelFileError(InputError):
    """A saved model is damaged, foreign, of another kind or from a later release."""
