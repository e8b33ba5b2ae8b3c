"""Draws video files whose frames say when they are."""

from fractions import Fraction

import av
import numpy as np
import pytest

from vtg_tf.video.backbones import View
from vtg_tf.video.sampling import Sampler

_CODECS = {".webm": "libvpx-vp9", ".gif": "gif", ".mpg": "mpeg2video", ".wmv": "wmv2"}


def _numbered(number, size=(64, 48)):
    """A frame with `number` in binary, as a 4x4 grid of dark and light cells."""
    bits = (number >> np.arange(16).reshape(4, 4)) & 1
    rows, columns = (np.arange(side) * 4 // side for side in reversed(size))
    return np.repeat((40 + 170 * bits[rows][:, columns, None]).astype(np.uint8), 3, axis=2)


@pytest.fixture(scope="session")
def numbered():
    return _numbered


@pytest.fixture(scope="session")
def write_video():
    """Writes `frames`, a count or a list of pictures, at `ticks` of 1 / fps."""

    def write(path, frames=60, *, fps=10, ticks=None, size=(64, 48), edit=None, **settings):
        if isinstance(frames, int):
            frames = [_numbered(number, size) for number in range(frames)]
        codec = settings.pop("codec", _CODECS.get(path.suffix, "libx264"))
        pixel_format = settings.pop("pix_fmt", "rgb8" if codec == "gif" else "yuv420p")
        options = {"g": "12", **settings.pop("options", {})}
        if codec == "libvpx-vp9":
            options.setdefault("deadline", "realtime")
            options.setdefault("cpu-used", "8")
        path.parent.mkdir(parents=True, exist_ok=True)
        with av.open(f"file:{path}", "w", **settings) as container:
            stream = container.add_stream(codec, rate=fps, options=options)
            stream.height, stream.width = frames[0].shape[:2]
            stream.pix_fmt = pixel_format
            if edit:
                edit(container, stream)
            for tick, picture in zip(ticks or range(len(frames)), frames, strict=True):
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
                frame.pts, frame.time_base = tick, 1 / Fraction(fps)
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return path

    return write


@pytest.fixture(scope="session")
def record():
    """Writes a frame at each of `ticks`, tenths of a second, that shows its tick less `origin`.

    `sound` lists spans in seconds. It is a tone, with a loud burst at each of `beeps`. `held` is
    the last frame's length in ticks.
    """

    def write(path, ticks, sound=(), *, origin=0, beeps=(), held=1, rate=16000, **settings):
        codec = _CODECS.get(path.suffix, "libx264")
        sound_codec = "libopus" if path.suffix == ".webm" else "aac"
        options = {"g": "12", **settings.pop("options", {})}
        options |= {"deadline": "realtime"} if path.suffix == ".webm" else {}
        with av.open(f"file:{path}", "w", **settings) as container:
            pictures = container.add_stream(codec, rate=10, width=64, height=48, options=options)
            tone = container.add_stream(sound_codec, rate, layout="mono") if sound else None
            packets = []
            for tick in ticks:
                frame = av.VideoFrame.from_ndarray(_numbered(tick - origin), "rgb24")
                frame.pts, frame.time_base = tick, Fraction(1, 10)
                packets += pictures.encode(frame)
            packets += pictures.encode()
            for packet in packets:
                packet.duration = held if packet.pts == ticks[-1] else 1
            if tone:
                container.start_encoding()
                packets += _sound_packets(tone, sound, beeps)
            container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
        return path

    return write


def _sound_packets(stream, spans, beeps):
    rate, size, packets = stream.codec_context.rate, stream.codec_context.frame_size, []
    for start, end in spans:
        for first in range(round(start * rate), round(end * rate), size):
            time = (first + np.arange(size)) / rate
            loud = sum((beep <= time) & (time < beep + 0.1) for beep in beeps)
            samples = (0.02 + 0.6 * loud) * np.sin(2 * np.pi * 500 * time)
            frame = av.AudioFrame.from_ndarray(np.float32(samples[None]), "flt", "mono")
            frame.sample_rate, frame.pts, frame.time_base = rate, first, Fraction(1, rate)
            packets += stream.encode(frame)
    return packets + stream.encode()


@pytest.fixture(scope="session")
def sample():
    """Samples a numbered video. The sampler that it returns has the frames' `numbers`."""

    def run(path, rate=1.0, offsets=(0.0,), slack=0.0):
        sampler = Sampler(path, rate, [View(4, "BOX", offsets=offsets)])
        if slack:
            sampler.take_keyframes(sampler.wanted, slack)
        bits = np.array([row for (row,) in sampler]).mean(axis=-1) > 125
        numbers = bits.reshape(len(bits), len(offsets), 16) @ (1 << np.arange(16))
        sampler.numbers = (numbers[:, 0] if len(offsets) == 1 else numbers).tolist()
        return sampler

    return run
