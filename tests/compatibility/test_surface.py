import importlib
import subprocess
import sys

import pytest

from tests.compatibility import surface
from vtg_tf import _moved

PINNED, PRESENT = surface.PINNED.read_text().splitlines(), surface.present()


def holds(line):
    name, *pinned = line.split()
    if ":" in name:
        return name in PRESENT
    now = surface.parameters_now(name)
    return now is not None and (not pinned or surface.still_holds(pinned, now))


def test_nothing_that_was_released_is_gone_or_takes_other_arguments():
    assert [line for line in PINNED if not holds(line)] == []


def test_a_moved_name_is_held_to_its_parameters():
    assert holds("vtg_tf.serving.card.find_version path")
    assert not holds("vtg_tf.serving.card.find_version folder")
    assert not holds("vtg_tf.serving.card.lose_version path")


def test_everything_public_is_pinned():
    assert not set(PRESENT) - set(PINNED), "Run python -m tests.compatibility.surface"


def test_an_old_path_gives_the_very_module_that_took_its_place():
    for old, new in _moved.MODULES.items():
        assert importlib.import_module(f"vtg_tf.{old}") is sys.modules[f"vtg_tf.{new}"]


def test_a_renamed_parameter_or_field_answers_to_its_released_name():
    streams = importlib.import_module("vtg_tf.training.streams")
    videos = streams.Videos(places=[3], rows=None, num_rows=None)
    assert videos.places == videos.indices == [3]
    old, new = (streams.example_seeds(1, 0, **{name: [4, 5]}) for name in ("places", "indices"))
    assert old.numpy().tolist() == new.numpy().tolist()


def test_old_paths_import_only_what_they_need():
    program = (
        "import sys; from vtg_tf.training import catalogue; from vtg_tf.metrics import protocols;"
        "import vtg_tf.serving.card; sys.exit('tensorflow' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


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
