"""Every setting of a run. The defaults are the paper's; docs/configs.md explains each key."""

import dataclasses

from official.modeling import hyperparams


@dataclasses.dataclass
class Schedule(hyperparams.Config):
    """How one stage is optimised, with Adam."""

    learning_rate: float = 1e-4
    learning_rate_decay: float = 1.0  # The rate is multiplied by this after each epoch.
    weight_decay: float = 0.0
    clip_norm: float = 10.0
    batch_size: int = 10  # Over all devices.
    max_epochs: int = 200
    patience: int = 200  # Stop after this many epochs without a better validation score.
    min_epoch_steps: int = 1  # On a small dataset, an epoch makes as many passes as this needs.


@dataclasses.dataclass
class CaptionerConfig(hyperparams.Config):
    """The network that writes titles."""

    name: str = "sa"
    embedding_size: int = 1024
    hidden_size: int = 1024
    attention_size: int = 1024  # Soft attention only.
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


@dataclasses.dataclass
class DecodingConfig(hyperparams.Config):
    """How sentences are decoded: in validation, in scoring and in the export."""

    method: str = "greedy"
    beam_size: int = 5
    length_penalty: float = 0.0
    temperature: float = 1.0


@dataclasses.dataclass
class RuntimeConfig(hyperparams.Config):
    """Where a run trains. These alone may change when it resumes."""

    distribution: str = "auto"
    precision: str = "auto"
    java: bool = True  # Whether the final scores use Java, for METEOR and PTB tokens.


@dataclasses.dataclass
class Config(hyperparams.Config):
    """One run. A variant is an order of `stages`, and a few settings."""

    variant: str = ""
    preset: str = "paper"
    stages: tuple[str, ...] = ()
    seed: int = 0
    demo_videos: int = 600  # How many training videos are drawn when no data is given.
    captioner: CaptionerConfig = dataclasses.field(default_factory=CaptionerConfig)
    detector: DetectorConfig = dataclasses.field(default_factory=DetectorConfig)
    highlight: HighlightConfig = dataclasses.field(default_factory=HighlightConfig)
    decoding: DecodingConfig = dataclasses.field(default_factory=DecodingConfig)
    runtime: RuntimeConfig = dataclasses.field(default_factory=RuntimeConfig)
