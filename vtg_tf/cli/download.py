"""Usage: vtg download [--speech_model=NAME]

Fetches every model that the defaults may need, so that no later command needs the network. What
is here already is only checked.
"""

from absl import flags

from vtg_tf.analysis.topics import encoder
from vtg_tf.cli.speech_flags import define_speech_model_flag
from vtg_tf.errors import UsageError
from vtg_tf.io.downloads import Download
from vtg_tf.speech import weights as speech_weights
from vtg_tf.video.backbones import DEFAULT_BACKBONE, catalog
from vtg_tf.video.backbones import weights as backbone_weights
from vtg_tf.writers.language_model import model as language_model


def define_flags(flag_values: flags.FlagValues) -> None:
    define_speech_model_flag(flag_values)


def run(options: flags.FlagValues, arguments: list[str]) -> int:
    if arguments:
        raise UsageError(f"vtg download takes no arguments, but got {arguments[0]!r}.")
    models = {
        backbone_weights.download(DEFAULT_BACKBONE): "pictures",
        backbone_weights.download(catalog.XCLIP): "motion",
        **dict.fromkeys(speech_weights.choose(options.speech_model), "speech"),
        encoder.download(): "topics",
        language_model.DEFAULT: "writing",
    }
    for model, use in models.items():
        if isinstance(model, Download):
            size = f"{model.megabytes:,} MB" if model.megabytes else ""
            print(f"{use:<9}{size:>9}  {model.repository}", flush=True)
    for model, use in models.items():
        if isinstance(model, Download) and use != "speech":
            model.fetch()
        else:
            speech_weights.locate(model)
    print("These models are on this machine, and need no network.")
    return 0
