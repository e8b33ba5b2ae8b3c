"""The sections of a run's config that only grounded models read."""

import dataclasses

from official.modeling import hyperparams


@dataclasses.dataclass
class ConceptsConfig(hyperparams.Config):
    """Which concepts there are, and how a frame is matched with them."""

    folder: str = ""  # Lists to use in place of those of --init_from, or of the package's own.
    measure_priors: bool = False  # On the training frames, in place of taking the ready-made ones.
    sharpness: float = 100.0  # The inverse temperature of the softmax over a frame's cosines.
    prior_weight: float = 0.5  # How far a concept's probability is divided by its prior.
    commonness_weight: float = 1.2  # How far common concepts are favoured.


@dataclasses.dataclass
class SubjectConfig(hyperparams.Config):
    """How the finished model decides what a video is about. No training depends on these.

    The last five are the confidence's logistic regression: see docs/concepts.md.
    """

    specificity: float = 1.0  # The higher, the less the subject backs off to a broader concept.
    aside_weight: float = 0.5  # What a talking head or a title card is worth, beside a subject.
    worth_weight: float = 0.914
    match_weight: float = 0.264
    rows_weight: float = 0.163
    commonness_weight: float = 0.534
    offset: float = 4.921  # Taken from the logit.


@dataclasses.dataclass
class TitleGroundingConfig(hyperparams.Config):
    """What the subject decides, in a titler whose captioner is hinted. No training needs these."""

    detector_weight: float = 0.5  # Beside the subject's match, unless validation picks another.
    prefer_above: float = 0.5  # From this confidence on, a caption that names the subject leads.
    insist_above: float = 0.75  # From this one on, the caption must name it.
    length_penalty: float = 1.0  # Of the beam that the caption is chosen from.
    min_ngram_count: int = 0  # If not 0, training holds each 4-gram of a caption so often.
    caption_below: float = 0.4  # Below this confidence, the title is the caption's headline.
    vague_below: float = 0.2  # Below this one, it gives only the setting.
    sure_of_person: float = 0.7  # A man or a woman who is less likely is called a person.


@dataclasses.dataclass
class ScenesConfig(hyperparams.Config):
    """The candidates of the stage find_scenes, which follow what changes in the picture."""

    min_seconds: float = 4.0  # The shortest scene.
    min_change: float = 0.5  # By Ward's criterion, on rows of unit length.
    density: float = 1.0  # A video of t seconds has at most density * sqrt(t) scenes.


@dataclasses.dataclass
class ParagraphGroundingConfig(hyperparams.Config):
    """How the stage ground holds sentences to the concepts that a scene shows."""

    context_weight: float = 1.25  # How far the scenes around it decide what a scene shows.
    concept_threshold: float = 0.5  # The share that a concept needs in order to be told of.
    word_threshold: float = 0.3  # The share that the concepts which have a word need together.
    person_threshold: float = 0.6  # The share that a man or a woman needs.
    setting_threshold: float = 0.65  # The share that a setting needs.
    typical_threshold: float = 0.04  # A concept has the words of this share of its sentences.
    fluency_threshold: float = 0.14  # The least mean probability of the network's words.
    selector_threshold: float = 0.02  # The selector's, for a scene that shows nothing else.
    max_phrases: int = 100_000  # How many runs of five words are kept for the network to use.
