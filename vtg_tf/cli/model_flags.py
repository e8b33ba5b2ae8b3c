"""The flags that choose a model, for every command that runs one."""

from absl import flags

import vtg_tf
from vtg_tf.serving.model import Model


def define_model_flags(flag_values: flags.FlagValues) -> None:
    """Defines --model and --backbone_weights."""
    flags.DEFINE_string("model", None, "A run, or an exported model.", flag_values=flag_values)
    flags.DEFINE_multi_string(
        "backbone_weights",
        [],
        "A file or folder with the weights of the model's backbone, in place of a download.",
        flag_values=flag_values,
    )


def load_model(options: flags.FlagValues) -> Model:
    """The model that the flags ask for."""
    return vtg_tf.load(options.model, backbone_weights=options.backbone_weights)
