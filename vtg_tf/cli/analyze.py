"""Usage: vtg analyze INPUT... --out=FILE [--model=DIR... | --server=URL]

Writes a sheet with a row for each video: its title, tags, highlight, description, paragraph,
chapters and language, all from one pass. FILE ends in .csv, .xlsx or .jsonl. An INPUT is a video, a
folder of videos, a feature file, or - for standard input. Run again, it does only the videos that
are new, failed or have changed, and keeps what you have edited in the sheet. It also fills the
index that `vtg find` searches.
"""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

from absl import flags

from vtg_tf.analysis.media import NamedVideo
from vtg_tf.cli.beam_flags import beam_words, define_beam_flags, is_address, path
from vtg_tf.cli.inputs import opened_inputs
from vtg_tf.cli.model_flags import define_model_flags, define_reading_flags, load_model
from vtg_tf.errors import UsageError
from vtg_tf.library.updating import update_sheet
from vtg_tf.library.view import open_sheet
from vtg_tf.model import Model
from vtg_tf.video.finder import find_videos


def define_flags(flag_values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "out", None, "The sheet: a .csv, .xlsx or .jsonl file. Required.", flag_values=flag_values
    )
    flags.DEFINE_bool(
        "reindex",
        False,
        "First build the index for searches anew. That reads no video, and needs no INPUT.",
        flag_values=flag_values,
    )
    define_model_flags(flag_values)
    define_reading_flags(flag_values)
    define_beam_flags(flag_values)


def run(options: flags.FlagValues, arguments: list[str]) -> int:
    if not options.out:
        raise UsageError("Name the sheet with --out=FILE: a .csv, .xlsx or .jsonl file.")
    if is_address(options.out):
        raise UsageError(f"{options.out}: the sheet must be on this machine.")
    if options.reindex:
        with open_sheet(options.out) as sheet:
            sheet.catalogue.reindex()
            print(f"{options.out}: {len(sheet.catalogue.indexed())} indexed.")
        if not arguments:
            return 0
    workers = None
    if (words := beam_words(options)) is not None:
        from vtg_tf.library.workers import Workers

        if set(options.writer or "") & set("@?#"):
            raise UsageError(
                "Beam stores what it sends to its workers, so --writer's URL may hold no password "
                "or query. Set $VTG_WRITER_KEY where the workers run."
            )
        workers = Workers(functools.partial(_model_of, options.flag_values_dict()), words)
    with opened_inputs(arguments) as inputs:
        videos = [video for given in inputs.videos for video in _listed(given, options)]
        summary = update_sheet(load_model(options), videos, options.out, workers=workers)
    print(
        f"{options.out}: {summary.analysed} analysed, {summary.reused} already there, "
        f"{len(summary.failures)} failed."
    )
    return int(bool(summary.failures))


def _listed(given: str | NamedVideo, options: flags.FlagValues) -> Iterator[str | NamedVideo]:
    """`given` itself, or the videos at an address in a bucket."""
    if is_address(given):
        yield from (
            NamedVideo(str(x), x) for x in find_videos([path(str(given), options)]).values()
        )
    else:
        yield given


def _model_of(values: Mapping[str, Any]) -> Model:
    """A worker's model. No flag holds a key: a worker reads those from its own environment."""
    define_flags(options := flags.FlagValues())
    options.mark_as_parsed()
    for name, value in values.items():
        options[name].value = value
    return load_model(options, encoding=options.encoding)
