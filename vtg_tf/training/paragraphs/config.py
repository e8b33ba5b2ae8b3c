"""The settings of a paragraph run. The defaults are the paper's, where it gives one."""

import dataclasses

from official.modeling import hyperparams

from vtg_tf.grounded.config import (
    ConceptsConfig,
    ParagraphGroundingConfig,
    ScenesConfig,
    SubjectConfig,
)
from vtg_tf.training.config.base import Config, SamplingConfig, Schedule, added

_VIDEOS_IN_80_EVENTS = 22  # ActivityNet has 3.65 events a video, and a batch holds whole videos.


def _adam(learning_rate: float) -> Schedule:
    return Schedule(
        learning_rate=learning_rate, batch_size=_VIDEOS_IN_80_EVENTS, max_epochs=50, patience=8
    )


@dataclasses.dataclass
class LocalizerConfig(hyperparams.Config):
    """The network that proposes events."""

    hidden_size: int = 256
    dropout: float = 0.5
    feature_dropout: float = 0.0
    snippet_seconds: float = 1.0
    sigma_seconds: float = 0.5
    tune_sigma: bool = True
    max_candidates: int = 100
    train: Schedule = dataclasses.field(default_factory=lambda: _adam(4e-4))


@dataclasses.dataclass
class CaptionerConfig(hyperparams.Config):
    """The caption network, att2in."""

    embedding_size: int = 512
    hidden_size: int = 512
    attention_size: int = 512
    subregions: int = 10
    hinted: bool = added(False)  # Whether it is also given each event's likeliest concepts.
    dropout: float = 0.5
    feature_dropout: float = 0.0
    max_words: int = 30
    min_word_count: int = 1
    train: Schedule = dataclasses.field(default_factory=lambda: _adam(4e-4))


@dataclasses.dataclass
class SelfCriticalConfig(SamplingConfig):
    """Self-critical sequence training (SCST) of the caption network."""

    sentence_weight: float = 1.0
    paragraph_weight: float = 1.0
    train: Schedule = dataclasses.field(default_factory=lambda: _adam(5e-5))


@dataclasses.dataclass
class SelectorConfig(hyperparams.Config):
    """The event selection network."""

    hidden_size: int = 512
    feature_dropout: float = 0.0
    inputs: tuple[str, ...] = ("visual", "range", "caption")
    use_confidence: bool = False  # Also feed it the localiser's confidence, unlike the paper.
    use_overlaps: bool = added(False)  # And how a candidate overlaps its rivals and what was told.
    range_size: int = 100
    sequences: str = "s3"
    sequence_length: int = 64
    redraw: bool = added(False)  # Draw a sequence each time a video is read, not once an epoch.
    balance: bool = added(False)  # A sequence's positives weigh as much as its negatives.
    teacher_forcing: bool = added(False)  # In training the positives are told, unlike the paper.
    threshold: float = 0.3
    tune_threshold: bool = False
    match_sentences: bool = added(False)  # Tune it to the references' count, not to CIDEr.
    look_ahead: bool = added(False)  # With S1, it stops by what is left untold, unlike the paper.
    optimizer: str = "momentum"
    train: Schedule = dataclasses.field(
        default_factory=lambda: Schedule(
            learning_rate=0.1,
            learning_rate_decay=0.1,
            batch_size=80,
            max_epochs=3,
            min_epoch_steps=10_000,
        )
    )


def looks_ahead(config: SelectorConfig) -> bool:
    """`config.look_ahead`, unless training inflates the probabilities that it would add up."""
    return config.look_ahead and config.sequences == "s1" and not config.balance


@dataclasses.dataclass
class HierarchyConfig(hyperparams.Config):
    """The topic RNN of hierarchical-rnn. Its sentence RNN has the captioner's settings."""

    hidden_size: int = 512
    max_clips: int = 45
    max_sentences: int = 8
    guided: bool = added(False)  # Whether the true events teach its attention where to look.
    train: Schedule = dataclasses.field(default_factory=lambda: _adam(4e-4))


@dataclasses.dataclass
class WordingConfig(hyperparams.Config):
    """How the finished model words a paragraph. No stage depends on these."""

    low_confidence: float = 0.0  # A paragraph whose confidence is below this has a warning.
    block_stutter: int = 0  # If not 0, no run of this many words occurs twice in a sentence.
    part_seconds: float = 0.0  # If not 0, a user's video is told in parts of at most this.


@dataclasses.dataclass
class ParagraphConfig(Config):
    """A paragraph variant."""

    task: str = "paragraphs"
    lsa_topics: int = 100  # The width of semantic-sum's latent space.
    drop_worse_scst: bool = added(False)  # Keep SCST's weights only if validation improves.
    localizer: LocalizerConfig = dataclasses.field(default_factory=LocalizerConfig)
    scenes: ScenesConfig = dataclasses.field(default_factory=ScenesConfig)
    captioner: CaptionerConfig = dataclasses.field(default_factory=CaptionerConfig)
    concepts: ConceptsConfig = dataclasses.field(default_factory=ConceptsConfig)
    scst: SelfCriticalConfig = dataclasses.field(default_factory=SelfCriticalConfig)
    selector: SelectorConfig = dataclasses.field(default_factory=SelectorConfig)
    hierarchy: HierarchyConfig = dataclasses.field(default_factory=HierarchyConfig)
    subject: SubjectConfig = dataclasses.field(default_factory=SubjectConfig)
    grounding: ParagraphGroundingConfig = dataclasses.field(
        default_factory=ParagraphGroundingConfig
    )
    wording: WordingConfig = dataclasses.field(default_factory=WordingConfig)
