"""Running vtg-tf with its default settings, and the peer. Both go on where they were stopped."""

import os
import subprocess
import tempfile
from pathlib import Path

import vtg_tf
from benchmarks.sides.processes import ROOT, python_for
from benchmarks.truths import results
from benchmarks.truths.results import Result
from vtg_tf.io import progress
from vtg_tf.speech import weights
from vtg_tf.video.cache import FeatureCache
from vtg_tf.video.media.thumbnail import thumbnail_jpeg


def run(videos: Path, out: Path, *, shared_cache: bool) -> None:
    """Fills the folder `out`. `videos` is a folder of videos, or a file of features."""
    done = results.finished(lines := out / "results.jsonl")
    with tempfile.TemporaryDirectory() as empty:
        model = vtg_tf.load(cache=shared_cache or FeatureCache(empty))
        if not videos.is_dir():
            found = (x for x in model.analyses(videos) if Path(x.video).stem not in done)
            results.append(lines, map(_words, found))
            return
        left = [file for name, file in results.videos_in(videos).items() if name not in done]
        for file in progress.bar(left, label="Analysing", unit="video"):
            try:
                line = _analyze(model, file, out / f"{file.stem}{results.THUMBNAIL}")
            except vtg_tf.InputError as error:
                line = vtg_tf.Failure(file.name, str(error)).as_dict()
            results.append(lines, [line])


def run_peer(videos: Path, out: Path) -> None:
    """Fills the file `out`, from the folder `videos`."""
    results.finished(out)
    files = [file.resolve() for file in results.videos_in(videos).values()]
    arguments = [weights.locate(weights.SIZES["base"]), out.resolve(), *files]
    module = "benchmarks.truths.smolvlm"
    if subprocess.run([python_for("pytorch"), "-m", module, *arguments], cwd=ROOT).returncode:
        raise vtg_tf.VtgError(f"The peer failed. Its results so far are in {out}.")


def _analyze(model: vtg_tf.Model, file: Path, thumbnail: Path) -> Result:
    """The thumbnail, and a translation that only the judge needs, are not timed."""
    start = _cpu_seconds()
    videos = model.observe(file, name=file.name)
    title = model.analysis({"title": videos["title"]}).title
    to_title = _cpu_seconds() - start
    story = model.analysis({"paragraph": (video := videos["paragraph"])}).story
    times = dict(zip(results.TIMES, (to_title, _cpu_seconds() - start), strict=True))
    assert title
    thumbnail.write_bytes(thumbnail_jpeg(file, title.highlight, title.stills))
    found = vtg_tf.Analysis(video=file.name, duration=video.duration, title=title, story=story)
    english = video.english.as_dict()["speech"]
    return _words(found) | times | video.transcript.as_dict() | {"english": english}


def _words(found: vtg_tf.Analysis | vtg_tf.Failure) -> Result:
    """The warning, the confidence and the writer are the title's."""
    if isinstance(found, vtg_tf.Failure):
        return found.as_dict()
    assert found.title
    assert found.story
    return found.story.as_dict() | found.title.as_dict() | {"warning": found.title.warning}


def _cpu_seconds() -> float:
    """Of this process, and of those that it started."""
    return sum(os.times()[:4])
