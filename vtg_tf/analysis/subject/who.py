"""Who does what a video shows. It is "a person" unless the evidence is clear."""

import functools
import re

import numpy as np

from vtg_tf.analysis.subject.streams import Scores
from vtg_tf.export import ready_made
from vtg_tf.text.concepts import stems

ANYONE = "a person"
EMBEDDINGS = ready_made.BUNDLE / "title" / "who.npz"
"""SigLIP's, of each candidate in a few plain sentences. See saved_models/recipes/who.py."""

_SEXES = ("a man", "a woman")
_ONLY_A_HAND = "a hand"
_CONCEPTS = ("dog", "cat", "baby")  # Any animal looks more like a dog than like a person.
_LEAST_SHARE = 0.1
# By how much a candidate's logit must lead that of `ANYONE`.
_LEAST_LEAD, _CLEAR_LEAD, _LEAD_OF_A_SEX = 1.5, 2.5, 0.3
_AGREEING_ROWS = 0.9
_OPENING = re.compile(
    r"^(?:an?|the) (?:young |little |small |older |elderly )?"
    r"(?:person|man|woman|guy|lady|boy|girl|child|kid|individual)\b(?!')"
)


def find_who(scores: Scores, subject: int) -> str:
    """Such as "a dog", "two people" or "a woman", for the whole video."""
    tree, by_row = scores.tree, _leads(scores)
    leads = {who: float(own.mean()) for who, own in by_row.items()}
    best = max(leads, key=leads.__getitem__)
    if best in _SEXES:
        [other] = {*_SEXES} - {best}
        is_steady = np.mean(by_row[best] > by_row[other]) >= _AGREEING_ROWS
        return best if is_steady and leads[best] >= _LEAD_OF_A_SEX else ANYONE
    if best == _ONLY_A_HAND or leads[best] < _LEAST_LEAD:
        return ANYONE
    noun, sentence = best.split()[-1], tree.concepts[subject].sentence
    if sentence.startswith(ANYONE):
        texts = " ".join(tree.concepts[index].sentence for index in tree.lineage(subject))
        if stems(noun) & stems(texts):  # A person is grooming the dog.
            return ANYONE
    if noun in _CONCEPTS and scores.shares[[*tree.named_in(noun)]].sum() < _LEAST_SHARE:
        return ANYONE
    own, anyone = scores.motion_for([with_who(sentence, best), sentence])
    return best if leads[best] + (own - anyone) / 2 >= _CLEAR_LEAD else ANYONE


def is_alone(scores: Scores) -> bool:
    """Whether the frames are clearly of one person, and not of several."""
    leads = _leads(scores)
    return all(leads[who].mean() < -_CLEAR_LEAD for who in ("two people", "people"))


def in_other_sentences(who: str) -> str:
    """An animal or a baby may do what the subject says, but no more: a person holds the puppy."""
    return ANYONE if who.split()[-1] in _CONCEPTS else who


def with_who(sentence: str, who: str) -> str:
    """`sentence` about `who`, if it is about someone.

    >>> with_who("a young man is rowing", "two people"), with_who("a cat is asleep", "a man")
    ('two people are rowing', 'a cat is asleep')
    """
    if not (found := _OPENING.match(sentence)):
        return sentence
    rest = re.sub(r"\b(?:his|her)\b", "their", sentence[found.end() :])
    who = ANYONE if who in rest else who
    return who + (rest if who.startswith("a ") else rest.replace(" is ", " are ", 1))


def _leads(scores: Scores) -> dict[str, np.ndarray]:
    table = _table()
    return {who: 100 * scores.rows @ (own - table[ANYONE]) for who, own in table.items()}


@functools.cache
def _table() -> dict[str, np.ndarray]:
    with np.load(EMBEDDINGS) as stored:
        return {who: stored[who].astype(np.float32) for who in stored.files}
