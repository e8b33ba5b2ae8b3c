"""The sentences that a describer learns from."""

import pytest

from saved_models.recipes.plain_sentences import plainest, reworded
from vtg_tf.text.concepts import stems


@pytest.mark.parametrize(
    ("sentence", "plain"),
    [
        (
            "A young man is seen throwing a ball and leads into him laughing.",
            "a man is throwing a ball",
        ),
        (
            "Then, the lady in a blue shirt throws a ball on a lane.",
            "a woman throws a ball on a lane",
        ),
        ("We see two men throwing balls in the background.", "people are throwing balls"),
        ("He waves and throws the ball while a dog barks.", "a man throws the ball"),
        ("A man throws a javelin.", None),
        ("The camera pans around a ball.", None),
    ],
)
def test_a_sentence_is_cut_down_to_what_is_expected(sentence, plain):
    assert plainest(reworded(sentence), stems("throw ball lane lead camera")) == plain
