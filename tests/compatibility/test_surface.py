import pkgutil

import pytest

from tests.compatibility import surface

PINNED, PRESENT = surface.PINNED.read_text().splitlines(), surface.present()


def has_moved(name):
    """Whether a Python name is still there, but is now inherited or imported."""
    try:
        return pkgutil.resolve_name(name) is not None
    except (AttributeError, ImportError, ValueError):
        return False


def test_nothing_that_was_released_is_gone_or_takes_other_arguments():
    now = {name: parameters for name, *parameters in map(str.split, PRESENT)}
    broken = [
        name
        for name, *parameters in map(str.split, PINNED)
        if not (surface.still_holds(parameters, now[name]) if name in now else has_moved(name))
    ]
    assert not broken


def test_everything_public_is_pinned():
    assert not set(surface.offered(PRESENT)) - set(PINNED), (
        "Run python -m tests.compatibility.surface"
    )


@pytest.mark.parametrize(
    ("now", "holds"),
    [
        ("a b? c? *k? *m?", True),
        ("a? b? k?", True),
        ("b? a *k?", False),
        ("a b *k?", False),
        ("a b?", False),
        ("a b? *k? *m", False),
        ("a *b? *k?", False),
    ],
)
def test_which_changes_break_a_caller(now, holds):
    assert surface.still_holds(["a", "b?", "*k?"], now.split()) == holds
