"""Tone mapping: HLG and PQ frames (ITU-R BT.2100) as an SDR screen should show them.

FFmpeg's `tonemap` filter takes linear light. The `zscale` filter that usually makes it is not in
PyAV's builds, and `scale` needs seconds to set itself up, so that step is done here. The whole
mapping is worked out once, as a table of colours that the `haldclut` filter applies to each frame.
"""

import functools
from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import VideoReformatter

# Code points of ITU-T H.273.
_PQ, _HLG = 16, 18
_UNSPECIFIED, _BT2020_MATRIX = 2, 9
_BT709 = ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06))
_BT2020 = ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046))
_P3 = ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
_PRIMARIES = {1: _BT709, 11: _P3, 12: _P3}  # HDR that names none of these is BT.2020.
_D65 = (0.3127, 0.329)

_WHITE, _HLG_PEAK, _PQ_PEAK = 203, 1000, 10_000  # Nits (ITU-R BT.2408).
_KNEE = 0.7  # Of white. Darker light is kept as it is, and the rest is rolled off.
_GAMMA = 2.4  # Of an SDR screen (ITU-R BT.1886).
_HALD_LEVEL = 9  # The table has the square of this many steps for each channel.


def is_hdr(frame: av.VideoFrame) -> bool:
    """Whether `frame` is tagged as HLG or PQ."""
    return frame.color_trc in (_PQ, _HLG)


def tone_mapped(
    frame: av.VideoFrame, reformatter: VideoReformatter, size: tuple[int, int]
) -> np.ndarray:
    """`frame` as uint8 `[height, width, 3]` in BT.709, for the `size` (width, height)."""
    if frame.colorspace == _UNSPECIFIED:
        frame.colorspace = _BT2020_MATRIX
    signal = reformatter.reformat(frame, *size, "rgb48le", interpolation="AREA", threads=1)
    table = av.VideoFrame.from_ndarray(_table(frame.color_trc, frame.color_primaries), "rgb48le")
    mapped = np.asarray(_filtered("haldclut", None, signal, table).to_ndarray(), np.uint16)
    return (mapped >> 8).astype(np.uint8)


@functools.cache
def _table(transfer: int, primaries: int) -> np.ndarray:
    """The SDR colour of each HDR one, as a Hald image: uint16 `[side, side, 3]`."""
    steps = _light(np.linspace(0, 1, _HALD_LEVEL**2), transfer)
    blue, green, red = np.meshgrid(steps, steps, steps, indexing="ij")
    light = np.stack([red, green, blue], axis=-1).reshape(_HALD_LEVEL**3, -1, 3)
    light = np.maximum(light @ _to_bt709(primaries).T, 0)
    curve = f"mobius:param={_KNEE}:desat=0:peak={steps[-1]}"
    light = _filtered("tonemap", curve, av.VideoFrame.from_ndarray(light, "gbrpf32le")).to_ndarray()
    return (65535 * light.clip(0, 1) ** (1 / _GAMMA)).astype(np.uint16)


def _light(signal: np.ndarray, transfer: int) -> np.ndarray:
    """The light of a `signal` from 0 to 1, where white is 1."""
    if transfer == _PQ:
        root = signal ** (32 / 2523)
        ratio = np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)
        nits = _PQ_PEAK * ratio ** (8192 / 1305)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        # The screen's gamma is applied to each channel, as `zscale` does.
        nits = _HLG_PEAK * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    return (nits / _WHITE).astype(np.float32)


def _to_bt709(primaries: int) -> np.ndarray:
    """`[3, 3]`, for linear light."""

    def to_xyz(corners: tuple[tuple[float, float], ...]) -> np.ndarray:
        xyz = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*corners, _D65)]).T
        return xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3])

    source = to_xyz(_PRIMARIES.get(primaries, _BT2020))
    return np.linalg.solve(to_xyz(_BT709), source).astype(np.float32)


def _filtered(name: str, arguments: str | None, *inputs: av.VideoFrame) -> av.VideoFrame:
    """What one of FFmpeg's filters makes of a frame for each of its inputs."""
    graph = av.filter.Graph()
    node, sink = graph.add(name, arguments), graph.add("buffersink")
    sources = [
        graph.add_buffer(width=x.width, height=x.height, format=x.format, time_base=Fraction(1))
        for x in inputs
    ]
    for index, source in enumerate(sources):
        source.link_to(node, 0, index)
    node.link_to(sink)
    graph.configure()
    for source, frame in zip(sources, inputs, strict=True):
        frame.pts = 0
        source.push(frame)
        source.push(None)
    result = sink.pull()
    assert isinstance(result, av.VideoFrame)
    return result
