"""The settings of a title run. The defaults are the paper's."""

import dataclasses

from official.modeling import hyperparams

from vtg_tf.grounded.config import ConceptsConfig, SubjectConfig, TitleGroundingConfig
from vtg_tf.training.config.base import Config, SamplingConfig, Schedule, added


@dataclasses.dataclass
class CaptionerConfig(hyperparams.Config):
    """The network that writes titles."""

    name: str = "sa"
    digest: str = added("")  # Of the file of a user's own captioner. --captioner sets it.
    embedding_size: int = 1024
    hidden_size: int = 1024
    attention_size: int = 1024  # Soft attention only.
    num_layers: int = added(2)  # The transformer only, as is the next.
    num_heads: int = added(4)
    dropout: float = 0.5
    feature_dropout: float = 0.0
    max_clips: int = 45
    max_words: int = 35
    min_word_count: int = 1
    train: Schedule = dataclasses.field(default_factory=Schedule)
    finetune: Schedule = dataclasses.field(default_factory=lambda: Schedule(max_epochs=50))


@dataclasses.dataclass
class DetectorConfig(hyperparams.Config):
    """The network that finds highlights. The paper does not give its size or its schedule."""

    hidden_size: int = 256
    dropout: float = 0.5
    feature_dropout: float = 0.0
    train: Schedule = dataclasses.field(default_factory=lambda: Schedule(patience=20))
    finetune: Schedule = dataclasses.field(
        default_factory=lambda: Schedule(max_epochs=50, patience=10)
    )


@dataclasses.dataclass
class HighlightConfig(hyperparams.Config):
    """Clips, windows, and the rounds that move them."""

    clip_seconds: float = 3.3
    window_seconds: float = 26.7
    fit_window: bool = False  # Take the labelled training highlights' median length instead.
    use_labels: bool = True  # If false, labelled highlights only ever score the result.
    score_true_spans: bool = False  # Title the labelled highlights. Such a run has no export.
    max_rounds: int = 10
    pick_by: str = added("loss")  # Equation 4. Or "embedding", "both", or "auto" by the backbone.
    window_scale: float = added(1.0)  # A fitted window is this many times the median highlight.
    keep_labels: bool = added(False)  # In the rounds, labels outrank a video's picked window.
    keep_better_detector: bool = added(False)  # Even from a round whose titles are no better.


@dataclasses.dataclass
class AugmentationConfig(hyperparams.Config):
    """Sentences that are learnt beside the titles."""

    source: str = "none"  # Or "corpus", "descriptions", or "paired_descriptions", with their video.
    observation: str = "dummy"  # The paper's. Or "zero", "marker", "embedding" or "concepts".
    noise: float = 1.0  # Added to an embedding at each use, in standard deviations of a feature.
    threshold: float = 0.75  # The cosine that a corpus sentence must pass. 0 keeps them all.
    count: int = 3549  # How many of those are sampled.
    max_ratio: float = 0.0  # If not 0, an epoch draws at most this many for each title.
    frame_share: float = added(0.0)  # The share of an embedding that gives way to similar frames.


@dataclasses.dataclass
class SelfCriticalConfig(SamplingConfig):
    """An optional last stage, which raises the captioner's CIDEr directly."""

    enabled: bool = False
    oddity_weight: float = 0.0  # CIDEr / 100 lost for each 4-gram that the titles lack.
    unwanted_words: tuple[str, ...] = added(())  # A title that holds one earns no CIDEr.
    start_share: float = added(0.0)  # The share of the weights before SCST that is mixed back in.
    train: Schedule = dataclasses.field(
        default_factory=lambda: Schedule(learning_rate=5e-5, max_epochs=50, patience=8)
    )


@dataclasses.dataclass
class WordingConfig(hyperparams.Config):
    """How the finished model words a title. No stage depends on these."""

    as_sentence: bool = False  # With a capital and a full stop.
    low_confidence: float = 0.0  # A title whose confidence is below this comes with a warning.
    avoid: tuple[str, ...] = ()  # Phrases never written; with a full stop, never written last.
    headline: str = "none"  # Or what the title is the headline form of: "caption" or "subject".


@dataclasses.dataclass
class TitleConfig(Config):
    """A title variant."""

    task: str = "titles"
    drop_worse_fine_tuning: bool = added(True)  # Go back to --init_from unless validation gains.
    captioner: CaptionerConfig = dataclasses.field(default_factory=CaptionerConfig)
    concepts: ConceptsConfig = dataclasses.field(default_factory=ConceptsConfig)
    detector: DetectorConfig = dataclasses.field(default_factory=DetectorConfig)
    highlight: HighlightConfig = dataclasses.field(default_factory=HighlightConfig)
    augmentation: AugmentationConfig = dataclasses.field(default_factory=AugmentationConfig)
    scst: SelfCriticalConfig = dataclasses.field(default_factory=SelfCriticalConfig)
    subject: SubjectConfig = dataclasses.field(default_factory=SubjectConfig)
    grounding: TitleGroundingConfig = dataclasses.field(default_factory=TitleGroundingConfig)
    wording: WordingConfig = dataclasses.field(default_factory=WordingConfig)
