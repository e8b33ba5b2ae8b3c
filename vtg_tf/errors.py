"""Errors that a user can fix. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable


class VtgError(Exception):
    """Base of every error that this package raises on purpose."""

    exit_code = 1


class InputError(VtgError):
    """A file or folder cannot be used. The message names it and gives the cause."""


class UsageError(VtgError):
    """The call itself is wrong: a missing flag, an unknown name, an impossible value."""

    exit_code = 2


class DownloadError(VtgError):
    """A pretrained model is not on this machine, and cannot be fetched."""


class ServerError(VtgError):
    """A model server cannot be reached, is too slow, or refuses. The message names it."""


class WriterError(ServerError):
    """The server that words the results has failed for one video."""


def unknown_name(
    kind: str, name: str, known: Iterable[str], *, list_choices: bool = True
) -> UsageError:
    """Builds the error for a misspelt `name`, pointing at the nearest of `known`."""
    choices = sorted(known)
    nearest = difflib.get_close_matches(name, choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    listing = f" Choices: {', '.join(choices)}." if list_choices or not nearest else ""
    return UsageError(f"Unknown {kind} {name!r}.{hint}{listing}")
