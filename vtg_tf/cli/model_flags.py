"""The flags that choose a model, for every command that runs one."""

from typing import Any

from absl import flags

from vtg_tf.cli.encoding_flag import define_encoding_flag
from vtg_tf.cli.speech_flags import define_recognizer_flags
from vtg_tf.inference.remote import server
from vtg_tf.model import Model
from vtg_tf.video.cache import DEFAULT_GB
from vtg_tf.writers import choosing

# The flags that `Model` takes as they are.
_ARGUMENTS = (
    *(
        "writer",
        "writer_model",
        "writer_timeout",
        "speech",
        "speech_model",
        "language",
        "transcript",
    ),
    *("backbone_weights", "crop_bars", "tone_map", "feature_rate", "cache", "exact", "motion"),
)


def define_model_flags(flag_values: flags.FlagValues) -> None:
    """Defines --model, --server and its limits, and the flags that say how frames are read."""
    flags.DEFINE_multi_string(
        "model",
        [],
        "A run, an exported model or a bundle. Repeat it to name a titler and a describer. "
        "By default, the ready-made ones.",
        flag_values=flag_values,
    )
    flags.DEFINE_multi_string(
        "backbone_weights",
        [],
        "A file or folder with the weights of the model's backbone, in place of a download.",
        flag_values=flag_values,
    )
    for name, action in (("crop_bars", "Crop black bars"), ("tone_map", "Map HDR to SDR")):
        flags.DEFINE_bool(
            name,
            None,
            f"{action}. It is on, unless the model's own features were made with --no{name}.",
            flag_values=flag_values,
        )
    flags.DEFINE_bool(
        "exact",
        False,
        "Put every row through the backbone, in floats. By default it multiplies in 8 bits, and "
        "rows that add little are filled in.",
        flag_values=flag_values,
    )
    flags.DEFINE_bool(
        "motion",
        True,
        "Watch a few short clips with X-CLIP, as well as single frames. --nomotion does not.",
        flag_values=flag_values,
    )
    flags.DEFINE_string(
        "server",
        None,
        "Run the model on TF-Serving, at grpc://HOST:8500 or http://HOST:8501. Add /NAME if it "
        "is not named title or paragraph there. $VTG_SERVER_TOKEN is sent as a bearer token.",
        flag_values=flag_values,
    )
    flags.DEFINE_float(
        "server_timeout",
        server.TIMEOUT,
        "The seconds that one call to the server may take, with its retries.",
        flag_values=flag_values,
    )
    flags.DEFINE_integer(
        "server_retries",
        server.RETRIES,
        "How often to try again when the server is down or busy.",
        flag_values=flag_values,
    )
    flags.DEFINE_float(
        "max_request_mb",
        server.MAX_REQUEST_MB,
        "The largest request to send to the server. A video that needs more goes in parts.",
        flag_values=flag_values,
    )


def define_reading_flags(flag_values: flags.FlagValues) -> None:
    """Defines the flags of the commands that read a user's files. `serve` keeps and reads none."""
    define_cache_flag(flag_values)
    define_speech_flags(flag_values)
    define_writer_flags(flag_values)
    define_encoding_flag(flag_values)
    flags.DEFINE_string(
        "transcript",
        None,
        "An SRT or WebVTT file to use in place of listening, or a folder of files that are named "
        "after their videos.",
        flag_values=flag_values,
    )
    flags.DEFINE_float(
        "feature_rate",
        None,
        "The rows a second of feature files that do not give their own.",
        flag_values=flag_values,
    )


def define_writer_flags(flag_values: flags.FlagValues) -> None:
    """Defines --writer, --writer_model and --writer_timeout."""
    flags.DEFINE_string(
        "writer",
        None,
        "Who words the results: auto (a small language model on this machine, where it helps), "
        "network (the SavedModel alone), or the URL of an OpenAI-compatible server, whose key is "
        "$VTG_WRITER_KEY. By default, auto for the ready-made models and network for any other.",
        flag_values=flag_values,
    )
    flags.DEFINE_string(
        "writer_model",
        None,
        "The language model of --writer=auto, or its name on the server.",
        flag_values=flag_values,
    )
    flags.DEFINE_float(
        "writer_timeout",
        choosing.TIMEOUT,
        "The seconds to wait for each of that server's answers.",
        flag_values=flag_values,
    )


def define_speech_flags(flag_values: flags.FlagValues) -> None:
    """Defines --speech, --language and --speech_model."""
    define_recognizer_flags(flag_values)
    flags.DEFINE_bool(
        "speech",
        True,
        "Listen to the videos, for their words, highlights, chapters and searches.",
        flag_values=flag_values,
    )


def define_cache_flag(flag_values: flags.FlagValues) -> None:
    """Defines --cache. A command that lacks it keeps nothing."""
    flags.DEFINE_bool(
        "cache",
        True,
        "Keep each video's features and transcript, so that no command computes them twice. They "
        "are in $VTG_FEATURE_CACHE, or else ~/.cache/vtg-tf/features, and take up "
        f"$VTG_FEATURE_CACHE_GB gigabytes at most, or else {DEFAULT_GB:g}. --nocache neither reads "
        "nor writes there.",
        flag_values=flag_values,
    )


def load_model(options: flags.FlagValues, **overrides: Any) -> Model:
    """The model that the flags ask for. `overrides` are arguments of `Model`."""
    settings: dict[str, Any] = {"cache": False}
    settings |= {name: options[name].value for name in _ARGUMENTS if name in options}
    if options.server is not None:
        settings["server"] = server.Server(
            options.server,
            timeout=options.server_timeout,
            retries=options.server_retries,
            max_request_mb=options.max_request_mb,
        )
    return Model(options.model or None, **settings | overrides)
