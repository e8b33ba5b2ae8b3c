import pytest

from vtg_tf.data.annotation import Event
from vtg_tf.render import subtitles

NAMES = {
    "A person is chopping an onion.": "Chopping an Onion",
    "A man speaks to the camera.": "Man Speaks to the Camera",
    "Then he is throwing the shot put.": "Throwing the Shot Put",
    "A view of a mountain lake.": "Mountain Lake",
    "People are bowling.": "People Bowling",
    "A dog is catching a frisbee.": "Dog Catching a Frisbee",
    "The man then ties his shoes and runs off.": "Man Ties His Shoes",
    "The woman in a red hat begins to mop the floor.": "Woman Begins to Mop the Floor",
    "A girl rides a horse on the beach at dusk.": "Girl Rides a Horse on the Beach",
    "He does not catch the ball.": "He Does Not Catch the Ball",
    "A person is using an ATM.": "Using an ATM",
    "A man is opening <b>the door</b> at 1:30.": "Opening the Door",
    "?": "Untitled",
}


@pytest.mark.parametrize(("sentence", "name"), NAMES.items())
def test_a_sentence_gives_a_headline(sentence, name):
    assert subtitles.chapters([Event(0, 10, sentence)], 10) == f"0:00 {name}\n"
