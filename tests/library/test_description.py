"""The sheet's `description`, also in sheets from before it had that column."""

import pytest

from tests.library.sheets import column, edit, read, rename_columns
from vtg_tf.library import _filling, _table, columns, sheet
from vtg_tf.results import Analysis


@pytest.fixture
def analyze(vtg, footage):
    return lambda *flags: vtg("analyze", footage, "--out=sheet.csv", *flags)


def test_a_description_made_of_the_sentences_follows_their_correction(analyze):
    analyze()
    edit("sheet.csv", 0, paragraph="Ann waves.")
    edit("sheet.csv", 1, description="Mine.", paragraph="Bo waves.")
    analyze()
    assert column("sheet.csv", "description") == ["Ann waves.", "Mine.", "It is red."]


@pytest.mark.parametrize("is_renamed", [False, True])
def test_an_earlier_sheet_may_have_that_header(analyze, monkeypatch, is_renamed):
    with monkeypatch.context() as earlier:
        row = Analysis.as_dict
        earlier.setattr(Analysis, "as_dict", lambda self: row(self) | {"description": None})
        for module in (_filling, _table, sheet):
            earlier.setattr(module, "COLUMNS", [x for x in columns.COLUMNS if x != "description"])
        analyze()
        if is_renamed:
            rename_columns("sheet.csv", paragraph="Description")
        edit("sheet.csv", 0, Description="Mine.")
        analyze()
    headers = list(read("sheet.csv")[0])
    assert "has no column" not in analyze("--model=later").err
    assert list(read("sheet.csv")[0]) == headers
    assert column("sheet.csv", "Description") == ["Mine.", "It is green.", "It is red."]
