"""The settings of the concepts, for the networks that take hints."""

import dataclasses

from official.modeling import hyperparams


@dataclasses.dataclass
class ConceptsConfig(hyperparams.Config):
    """Which concepts there are, and how a frame is matched with them."""

    folder: str = ""  # Lists to use in place of those of --init_from, or of the package's own.
    measure_priors: bool = False  # On the training frames, in place of taking the ready-made ones.
    sharpness: float = 100.0
    prior_weight: float = 0.5
    commonness_weight: float = 1.2


@dataclasses.dataclass
class SubjectConfig(hyperparams.Config):
    """How the finished model decides what a video is about. No training depends on these.

    The last five are the confidence's logistic regression, from saved_models/recipes/calibrate.py.
    """

    specificity: float = 1.0  # The higher, the less the subject backs off to a broader concept.
    aside_weight: float = 0.5  # What a talking head or a title card is worth, beside a subject.
    worth_weight: float = 0.914
    match_weight: float = 0.264
    rows_weight: float = 0.163
    commonness_weight: float = 0.534
    offset: float = 4.921  # Taken from the logit.
