"""Reading lists of concepts, and the headline form of their sentences."""

import pytest

from vtg_tf.errors import InputError
from vtg_tf.text import concepts, headlines
from vtg_tf.text.concepts import NO_PARENT, Concept

LIST = "# Mine.\npastry | a person is making a crêpe. | 1\n  piping\n\n    rosette\n  icing\njam\n"


def test_indentation_makes_a_tree(tmp_path):
    (tmp_path / "list.txt").write_text(LIST, encoding="utf-8")
    found = concepts.read_file(tmp_path / "list.txt", first=10)
    assert found[0] == Concept("pastry", "a person is making a crêpe", commonness=1)
    assert [concept.parent for concept in found] == [NO_PARENT, 10, 11, 10, NO_PARENT]
    assert concepts.from_json(concepts.as_json(found)) == found


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\r\n", "\r", " \n"])
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, encoding, ending):
    (tmp_path / "clean.txt").write_text(LIST, encoding="utf-8")
    saved = LIST.replace("  ", "\t").replace("\n", ending)
    (tmp_path / "saved.txt").write_bytes(saved.encode(encoding))
    assert concepts.read_file(tmp_path / "saved.txt") == concepts.read_file(tmp_path / "clean.txt")


@pytest.mark.parametrize("line", ["| no name", "a | b | often", "word " * 13, "a | b | 1 | 2"])
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "list.txt").write_text(f"jam\n{line}\n")
    with pytest.raises(InputError, match=r"list\.txt, line 2: expected"):
        concepts.read_file(tmp_path / "list.txt")


def test_nothing_to_read_is_refused(tmp_path):
    with pytest.raises(InputError, match="expected a folder with lists"):
        concepts.read_folder(tmp_path)
    (tmp_path / "list.txt").write_text("# Only a comment.\n")
    with pytest.raises(InputError, match="lists no concept"):
        concepts.read_folder(tmp_path)


@pytest.mark.parametrize(
    ("sentence", "headline"),
    [
        ("a woman is shaping a bowl", "shaping a bowl"),
        ("there is a dog barking", "a dog barking"),
        ("a man is singing", "a man singing"),
        ("a cake is being sliced", "a cake sliced"),
        ("the sky is blue", "the sky is blue"),
    ],
)
def test_a_headline_only_leaves_words_out(sentence, headline):
    assert headlines.shortened(sentence) == headline
