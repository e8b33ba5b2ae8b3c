"""Scoring concepts, choosing a video's subject, and what the subject decides."""

import numpy as np
import pytest
import tensorflow as tf

from tests import toy_concepts
from tests.toy_concepts import WIDTH, frames
from vtg_tf.grounded.export.headlines import ConceptTexts, of_captions
from vtg_tf.grounded.networks.concept_words import ConceptWords
from vtg_tf.grounded.networks.scorer import TOPICS, ConceptScorer
from vtg_tf.grounded.networks.subject import SubjectFinder
from vtg_tf.models.layers.pooling import Clips
from vtg_tf.text import concepts
from vtg_tf.text.vocabulary import Vocabulary


@pytest.fixture(scope="module")
def scorer(tmp_path_factory):
    listed = concepts.read_folder(toy_concepts.write_lists(tmp_path_factory.mktemp("lists")))
    scorer = ConceptScorer(listed, feature_width=WIDTH)
    scorer.embeddings.assign(toy_concepts.encode([concept.sentence for concept in listed]))
    scorer.mean_frame.assign(np.eye(WIDTH)[-1])
    return scorer


def see(scorer, *videos):
    rows = tf.ragged.stack([tf.constant(video, tf.float32) for video in videos])
    clips = Clips(rows.to_tensor(np.nan), tf.constant([len(video) for video in videos]))
    return SubjectFinder(scorer=scorer, calibration=(4.0, 0.0, 0.0, 0.0, -2.0))(clips)


def names(scorer, places):
    return [scorer.concepts[place].name for place in places]


def place(scorer, name):
    return [concept.name for concept in scorer.concepts].index(name)


def words(texts):
    return [text.decode() for text in texts.numpy() if text]


def test_topics_settings_and_people_each_share_out_their_own_probability(scorer):
    [found] = scorer(frames("violin beach woman")).numpy()
    assert found[scorer.have(*TOPICS)].sum() == pytest.approx(1)
    assert names(scorer, np.flatnonzero(found > 0.99)) == ["violin", "beach", "woman"]


def test_a_prior_holds_back_a_concept_that_is_near_every_picture(scorer):
    hub = ConceptScorer(scorer.concepts, feature_width=WIDTH)
    hub.set_weights(scorer.get_weights())
    hub.log_priors.assign(np.eye(len(scorer.concepts))[place(scorer, "dog")] * 4)
    assert names(hub, np.argmax(hub(frames("dog violin")) * hub.have(*TOPICS), 1)) == ["violin"]


def test_the_whole_video_decides_and_an_intro_does_not(scorer):
    seen = see(scorer, frames("card", "card", "card", "dog", "dog", "dog"), frames("card"))
    assert names(scorer, seen.subject) == ["dog", "title card"]
    assert (seen.match[0, 3:] > seen.match[0, :3]).numpy().all()


def test_it_backs_off_when_two_kinds_are_as_likely(scorer):
    seen = see(scorer, frames("shot"), frames("shot discus"), frames("dog violin zither"))
    assert names(scorer, seen.subject[:2]) == ["shot put", "throwing"]
    assert seen.confidence[0] > seen.confidence[2] > 0


def test_noise_and_rows_that_are_no_picture_have_no_confidence(scorer):
    seen = see(scorer, frames("static"), toy_concepts.encode(["violin"]), np.zeros((1, WIDTH)))
    assert names(scorer, seen.subject) == ["static"] * 3
    assert not seen.confidence.numpy().any()


def test_a_headline_claims_nothing_that_the_tags_lack(scorer):
    seen = see(scorer, frames("shot beach"), frames("shot beach park"), frames("dog beach"))
    texts = ConceptTexts(scorer)
    assert words(texts.headline(seen)) == [
        "Putting the Shot on the Beach",
        "Putting the Shot",
        "A Dog Running Around",
    ]
    assert words(texts.tags(seen)[0]) == ["shot put", "throwing", "beach", "putting the shot"]
    assert "Throwing Something Far" in words(texts.alternatives(seen)[0][0])


def test_a_vague_headline_gives_only_a_sure_setting(scorer):
    titles = ConceptTexts(scorer).vague_headline(see(scorer, frames("dog beach"), frames("dog")))
    assert words(titles) == ["A Scene on the Beach", "A Scene from a Video"]


def test_a_caption_becomes_a_headline_and_a_name_keeps_its_case():
    captions = tf.constant(["a man is unboxing an iPhone at home", "écureuils are eating", ""])
    assert words(of_captions(captions)) == ["Unboxing an iPhone at Home", "Écureuils Eating"]


def test_words_are_checked_against_what_was_seen(scorer):
    said = ["a man puts shots", "a man is shot throwing a throw", "a man and a woman"]
    vocabulary = Vocabulary.build([*said, *(c.sentence + " " + c.name for c in scorer.concepts)])
    table, tokens = ConceptWords(scorer.concepts, vocabulary), vocabulary.encode(said, max_words=8)
    agree = table.agree(tokens[None], [place(scorer, "shot put")])
    assert agree.numpy().tolist() == [[True, False, False]]
    assert table.stutter(tokens[None]).numpy().tolist() == [[False, True, False]]

    sure = np.zeros((3, len(scorer.concepts)), bool)
    sure[0, place(scorer, "man")] = True
    assert list(map(vocabulary.decode, table.unsure_as_person(tokens, sure).numpy())) == [
        "a man puts shots",
        "a person is shot throwing a throw",
        "a man and a woman",
    ]
