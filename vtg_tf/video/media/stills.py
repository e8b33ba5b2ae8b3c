"""A video's frames as a player shows them: cropped, upright, deinterlaced and in SDR."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from PIL import Image, ImageCms

from vtg_tf.errors import InputError
from vtg_tf.io.files import StrPath
from vtg_tf.video.media import _fields, _hdr
from vtg_tf.video.media.decoding import Decoder
from vtg_tf.video.media.timeline import Timeline, scan
from vtg_tf.video.media.views import BT709, Painter

_WIDE_GAMUTS = (9, 11, 12)  # Code points of ITU-T H.273.
_ICC_DATE = slice(24, 36)  # Bytes.
_ROUNDING = 1e-6  # Seconds. A browser gives a frame's time to the microsecond.


class Picture(NamedTuple):
    """A frame, from a second on."""

    time: float
    image: Image.Image
    primaries: int


def frames_at(video: StrPath, times: Sequence[float]) -> Iterator[Image.Image]:
    """The frame on screen at each of `times`, in their order. Past the end, it is the last."""
    timeline = scan(video := Path(video))
    try:
        pictures = list(pictures_at(video, timeline, np.array(times, float))) if len(times) else []
    except av.FFmpegError as error:
        raise InputError(f"{video}: its frames cannot be turned into RGB.") from error
    if len(times) and not pictures:
        raise InputError(f"{video}: the frame at {times[0]} s cannot be decoded.")
    due = timeline.times[_packets_at(timeline, np.array(times, float))]
    for index in np.searchsorted([picture.time for picture in pictures], due):
        yield pictures[min(index, len(pictures) - 1)].image


def during(video: Path, timeline: Timeline, span: tuple[float, float]) -> Iterator[Picture]:
    """Each frame that is on screen in `span`.

    The first is there from the start of `span`, even if the video's picture starts later.
    """
    times = timeline.times
    first = times[times <= span[0]].max(initial=times[timeline.shown[0]])
    wanted = np.flatnonzero((first <= times) & ((times < span[1]) | (times == first)))
    for index, picture in enumerate(_pictures(video, timeline, wanted)):
        if picture.time >= span[1] and picture.time > first:
            return
        yield picture if index else picture._replace(time=span[0])


def pictures_at(video: Path, timeline: Timeline, times: np.ndarray) -> Iterator[Picture]:
    """The frames that are on screen at `times`, each once, in the order in which they are shown."""
    return _pictures(video, timeline, np.unique(_packets_at(timeline, times)))


def _packets_at(timeline: Timeline, times: np.ndarray) -> np.ndarray:
    shown = timeline.shown
    after = np.searchsorted(timeline.times[shown], times + _ROUNDING, side="right")
    return shown[np.maximum(after - 1, 0)]


def jpeg(image: Image.Image) -> bytes:
    """A file's bytes, tagged sRGB. The same picture always gives the same."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    profile[_ICC_DATE] = bytes(_ICC_DATE.stop - _ICC_DATE.start)
    image.save(file := io.BytesIO(), "JPEG", quality=90, icc_profile=bytes(profile))
    return file.getvalue()


def _pictures(video: Path, timeline: Timeline, wanted: np.ndarray) -> Iterator[Picture]:
    """The frames of the packets `wanted`. For one that is lost, the next that is not."""
    due, painter = np.sort(timeline.times[wanted]), Painter(timeline.display)
    # An interlaced frame is mended from its neighbours, and a broadcast may turn so at any time.
    shown = timeline.shown
    ranks = np.flatnonzero(np.isin(shown, wanted))
    wanted = np.union1d(wanted, shown[np.clip([ranks - 1, ranks + 1], 0, len(shown) - 1)])
    for time, frame in _fields.deinterlaced(
        Decoder(video, timeline).frames(wanted), timeline.display
    ):
        if time < due[0]:
            continue
        wide = frame.color_primaries in _WIDE_GAMUTS and not _hdr.is_hdr(frame)
        primaries = frame.color_primaries if wide else BT709
        yield Picture(time, painter.shown(frame), primaries)
        if not (due := due[np.searchsorted(due, time, side="right") :]).size:
            return
