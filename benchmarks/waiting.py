"""Measures the ready-made models from a cold start, on a minute of video and on three hours.

    python -m benchmarks.waiting EVENT.mp4 BACKGROUND.mp4...

The minute is the start of EVENT, at 720p. The three hours end on the same minute. Before it they
show frames of the BACKGROUND videos, each for a minute, which the backbone then encodes only once.
"""

import itertools
import json
import sys
import tempfile
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av

from benchmarks.measured import vtg

_Timed = tuple[float, av.VideoFrame]
_HOURS, _TICK = 3, Fraction(1, 1000)


def _frames(video: str) -> Iterator[_Timed]:
    with av.open(video) as container:
        yield from ((frame.time, frame) for frame in container.decode(video=0))


def _minute(video: str, start: float) -> Iterator[_Timed]:
    """A shorter video is looped."""
    offset = time = 0.0
    while True:
        for own, frame in _frames(video):
            if (time := offset + own) >= 60:
                return
            yield start + time, frame
        offset = time + 0.04


def _write(path: Path, frames: Iterable[_Timed], width: int, height: int) -> Path:
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=30, options={"preset": "veryfast"})
        stream.width, stream.height, stream.codec_context.time_base = width, height, _TICK
        for time, frame in frames:
            frame = frame.reformat(width, height, "yuv420p")
            frame.pts, frame.time_base = round(time / _TICK), _TICK
            frame.pict_type = av.video.frame.PictureType.NONE
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def main(event: str, *backgrounds: str) -> None:
    """Prints each command's time, its memory, and the last thing that it found."""
    stills = itertools.cycle(frame for video in backgrounds for _, frame in _frames(video))
    lead_in = zip(range(0, _HOURS * 3600 - 60, 60), stills, strict=False)
    with tempfile.TemporaryDirectory() as scratch:
        short = _write(Path(scratch, "minute.mp4"), _minute(event, 0), 1280, 720)
        hours = itertools.chain(lead_in, _minute(event, _HOURS * 3600 - 60))
        long = _write(Path(scratch, "hours.mp4"), hours, 1280, 720)
        for command, video in [*[("title", short)] * 3, ("title", long), ("describe", long)]:
            done = vtg(command, video, "--format=json", "--nocache")
            result = json.loads(done.output)
            found = result["events"][-1] if "events" in result else result
            print(f"{command} {video.name}: {done}; {found}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
