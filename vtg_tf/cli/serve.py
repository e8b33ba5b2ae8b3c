"""Usage: vtg serve [--model=DIR... | --server=URL] [--host=127.0.0.1] [--port=8080]

Serves a web page and an HTTP API that analyse, transcribe, search and cut videos, and prints their
address. The models run in this process, which then also answers TF-Serving's REST routes; or, with
--server, on TF-Serving. The speech model always runs here.
"""

import os

from absl import flags

from vtg_tf.cli.arguments import refuse_arguments
from vtg_tf.cli.model_flags import (
    define_model_flags,
    define_speech_flags,
    define_writer_flags,
    load_model,
)
from vtg_tf.web.settings import Settings


def define_flags(flag_values: flags.FlagValues) -> None:
    define_model_flags(flag_values)
    define_speech_flags(flag_values)
    define_writer_flags(flag_values)
    usual = Settings()
    flags.DEFINE_string("host", usual.host, "The address to listen on.", flag_values=flag_values)
    flags.DEFINE_integer(
        "port", usual.port, "0 takes a free port.", 0, 65535, flag_values=flag_values
    )
    flags.DEFINE_string(
        "token",
        None,
        "Require this bearer token. $VTG_TOKEN does the same, and other users cannot see it.",
        flag_values=flag_values,
    )
    flags.DEFINE_string(
        "sheet",
        None,
        "A sheet of `vtg analyze`. Every visitor can search its videos, and watch them.",
        flag_values=flag_values,
    )
    flags.DEFINE_float(
        "max_upload_mb", usual.max_upload_mb, "The largest upload.", flag_values=flag_values
    )
    flags.DEFINE_float(
        "min_upload_kb_per_second",
        usual.min_upload_kb_per_second,
        f"An upload that falls {usual.stall_seconds:g} s behind this speed gets 408.",
        flag_values=flag_values,
    )
    flags.DEFINE_float(
        "max_minutes", usual.max_minutes, "The longest video.", flag_values=flag_values
    )
    flags.DEFINE_integer(
        "workers",
        usual.workers,
        "How many requests are worked on at once.",
        flag_values=flag_values,
    )
    flags.DEFINE_integer(
        "queue",
        usual.queue,
        "How many more may upload or wait. Any further one gets 503.",
        flag_values=flag_values,
    )
    flags.DEFINE_float(
        "grace_seconds",
        usual.grace_seconds,
        "How long requests may go on after SIGTERM or Ctrl-C.",
        flag_values=flag_values,
    )


def run(options: flags.FlagValues, arguments: list[str]) -> int:
    refuse_arguments(arguments)
    settings = Settings(
        host=options.host,
        port=options.port,
        token=(os.environ.get("VTG_TOKEN") or None) if options.token is None else options.token,
        sheet=options.sheet,
        max_upload_mb=options.max_upload_mb,
        min_upload_kb_per_second=options.min_upload_kb_per_second,
        max_minutes=options.max_minutes,
        workers=options.workers,
        queue=options.queue,
        grace_seconds=options.grace_seconds,
    )
    model = load_model(options)
    from vtg_tf.web.listening import serve

    serve(model, settings)
    return 0
