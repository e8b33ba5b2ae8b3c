import pytest

from vtg_tf.speech.transcript import Line
from vtg_tf.writers import checks
from vtg_tf.writers.evidence import Evidence

SAID = [
    "Marta planted three rows of garlic in October.",
    "The weather stayed mild.",
    "Nothing else happened that week.",
    "Her neighbour Ivo does not water his tulips in winter.",
    "He sells them in Zembrovia.",
]


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        ("In October, Marta planted 3 rows.", []),
        ("In November, Marta planted 4 rows for NASA.", ["4", "NASA", "November"]),
        ("Planting Garlic in Late Autumn", []),
    ],
)
def test_names_and_numbers_must_be_said(text, missing):
    evidence = Evidence(start=0, end=9, speech=tuple(Line(0, 1, text) for text in SAID))
    assert checks.unsupported(text, evidence) == missing


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("explains how Marta plants garlic in October", True),
        ("explains how Ivo plants garlic in October", False),
        ("explains that Ivo does not water tulips", True),
        ("explains that Ivo waters tulips", False),
        ("explains how garlic planted Marta", False),
    ],
)
def test_a_claim_must_be_said_as_it_stands(claim, holds):
    assert checks.Record(SAID, []).bears_out(claim) is holds


def test_a_rare_word_is_trusted_once_it_is_shown():
    assert checks.Record(SAID, []).may_be_misheard("Tulips in Zembrovia")
    assert not checks.Record(SAID, ["Zembrovia"]).may_be_misheard("Selling in Zembrovia")
