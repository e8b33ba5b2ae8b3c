"""whisper-tiny on synthesised speech, through `vtg transcribe`."""

import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from tests.speech.spoken import RATE, spoken, write_wav
from vtg_tf.errors import InputError, VtgError
from vtg_tf.speech import weights, whisper
from vtg_tf.speech.recognizer import Recognizer
from vtg_tf.video.cache import FeatureCache

FIRST, SECOND = "Welcome to the second part of this video.", "Thank you for coming to the meeting."
TINY = "--speech_model=tiny"


def letters(text):
    return "".join(filter(str.isalpha, text.lower()))


def music(seconds):
    time = np.arange(seconds * RATE) / RATE
    pitch = 220 * 2 ** (np.array([0, 4, 7, 12])[(time * 4).astype(int) % 4] / 12)
    return sum(0.1 / k * np.sin(2 * np.pi * k * pitch * time) for k in (1, 2, 3))


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    """A tune, a sentence at 5 s, a long pause, and another sentence at 16 s."""
    first = spoken(FIRST)
    path = tmp_path_factory.mktemp("talk") / "talk.wav"
    return write_wav(path, music(4), 1, first, 11 - len(first) / RATE, SECOND, 1)


@pytest.fixture
def no_model(monkeypatch):
    return lambda: monkeypatch.setattr(whisper, "_load", lambda _: pytest.fail("It was loaded."))


def test_words_and_times_in_every_format_and_only_once(vtg, talk, tmp_path, no_model, monkeypatch):
    result = json.loads(vtg("transcribe", talk, TINY, "--format=json").out)
    assert (result["video"], result["language"]) == (str(talk), "en")
    assert [letters(line["text"]) for line in result["speech"]] == [letters(FIRST), letters(SECOND)]
    assert [line["start"] for line in result["speech"]] == pytest.approx([5, 16], abs=0.35)
    assert result["speech"][-1]["end"] == pytest.approx(result["duration"] - 1.3, abs=0.5)

    no_model()  # The cache goes by content, so a copy and a pipe need none.
    (folder := tmp_path / "recordings").mkdir()
    shutil.copy(talk, folder / "copy.wav")
    assert vtg("transcribe", folder, TINY, "--format=srt", f"--out={tmp_path}").code == 0
    assert (tmp_path / "copy.srt").read_text().count(" --> ") == 2
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(talk.read_bytes())))
    assert vtg("transcribe", "-", TINY).out.startswith("stdin: en\n  [")


def test_a_killed_run_resumes_to_the_same_result(tmp_path, monkeypatch):
    path, decoded = write_wav(tmp_path / "long.wav", FIRST, 20, SECOND), []

    def decode(*arguments, real=whisper.decode, **options):
        decoded.append(arguments[1].seconds)
        if len(decoded) == 2:
            raise KeyboardInterrupt
        return real(*arguments, **options)

    monkeypatch.setattr(whisper, "decode", decode)
    with pytest.raises(KeyboardInterrupt):
        Recognizer("tiny", cache=FeatureCache()).transcribe(path)
    resumed = Recognizer("tiny", cache=FeatureCache()).transcribe(path)
    assert decoded[1:] == [decoded[1]] * 2
    assert len(resumed.speech) == 2
    assert resumed == Recognizer("tiny").transcribe(path)


def test_another_language_is_kept_and_translated_with_one_pass_of_the_encoder(tmp_path, no_model):
    text = spoken("Buenos días a todos. Hoy vamos a hablar de la historia de la ciudad.", "es")
    path, passes = (
        write_wav(tmp_path / "es.wav", music(3), text),
        whisper._encoded.cache_info().misses,
    )
    heard = Recognizer("tiny", translates=True, cache=FeatureCache()).transcribe(path)
    assert (heard.language, whisper._encoded.cache_info().misses) == ("es", passes + 1)
    assert "historia" in heard.text
    assert "going to talk" in " ".join(line.text for line in heard.spoken)
    assert 0 < heard.confidence < 1

    no_model()
    again = Recognizer("tiny", translates=True, cache=FeatureCache()).transcribe(path)
    assert (again.spoken, again.confidence) == (heard.spoken, heard.confidence)
    assert Recognizer("tiny", cache=FeatureCache()).transcribe(path) == heard


def test_lyrics_are_transcribed_but_not_given_to_writers(tmp_path, monkeypatch):
    def decode(*arguments, real=whisper.decode, **options):
        return real(*arguments, **options)._replace(log_probability=-0.3)

    monkeypatch.setattr(whisper, "decode", decode)
    path, recognizer = write_wav(tmp_path / "song.wav", FIRST), Recognizer("tiny", translates=True)
    heard = recognizer.transcribe(path)
    assert heard.spoken == heard.speech != ()
    monkeypatch.setattr(whisper, "singing_probability", lambda *_: 0.1)
    sung = recognizer.transcribe(path)
    assert (sung.speech, sung.spoken) == (heard.speech, ())


def test_silence_noise_and_music_load_no_model(vtg, tmp_path, no_model):
    no_model()
    noise = np.random.default_rng(0).normal(0, 0.1, 3 * RATE)
    path = write_wav(tmp_path / "tune.wav", 2, noise, music(5))
    expected = {"video": str(path), "duration": 10.0, "language": None, "speech": []}
    assert json.loads(vtg("transcribe", path, "--format=json").out) == expected
    assert "no speech was found" in vtg("transcribe", path, "--format=vtt").err


def test_a_bad_input_fails_alone_and_tensorflow_is_not_imported(tmp_path):
    (tmp_path / "bad.mp3").write_text("not sound")
    good = write_wav(tmp_path / "good.wav", 1)
    program = "import sys; sys.modules['tensorflow'] = None; import vtg_tf.cli.main as m; "
    call = [sys.executable, "-c", program + "sys.exit(m.main())", "transcribe", "--format=json"]
    result = subprocess.run([*call, tmp_path / "bad.mp3", good], capture_output=True, text=True)
    bad, fine = map(json.loads, result.stdout.splitlines())
    assert (result.returncode, fine["speech"]) == (1, [])
    assert "bad.mp3" in bad["error"]
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Name a video"),
        (["a.wav", "--language=Klingon"], "Unknown language 'Klingon'"),
        (["a.wav", "--speech_model=smal"], "Did you mean 'small'"),
        (["a.wav", "b.wav", "--format=srt"], "--out=DIR"),
    ],
)
def test_a_wrong_call(vtg, words, message):
    result = vtg("transcribe", *words)
    assert (result.code, message in result.err) == (2, True)


def test_a_folder_in_either_format_gives_the_same_words(talk, tmp_path, monkeypatch):
    tiny = weights.SIZES["tiny"]
    tiny.fetch()
    converted = weights.locate(tiny)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    fresh = weights.locate(weights.choose(tiny.path("config.json").parent).english)
    assert (fresh / "model.bin").read_bytes() == (converted / "model.bin").read_bytes()
    assert letters(Recognizer(fresh, language="en-GB").transcribe(talk).text) == letters(
        FIRST + SECOND
    )
    (fresh / "model.bin").write_bytes(b"torn")
    whisper._load.cache_clear()
    with pytest.raises(VtgError, match="damaged"):
        Recognizer(fresh).transcribe(talk)
    (fresh / "tokenizer.json").unlink()
    with pytest.raises(InputError, match=r"lacks tokenizer\.json"):
        Recognizer(fresh)


def test_download_fetches_every_default(vtg, monkeypatch):
    fetched = []
    monkeypatch.setattr(weights.Download, "fetch", lambda self: fetched.append(self.repository))
    monkeypatch.setattr(weights, "locate", lambda source: source.fetch())
    result = vtg("download")
    assert result.code == 0
    assert [line.split()[-1] for line in result.out.splitlines() if " MB " in line] == fetched
    for name in ("siglip", "whisper-base", "whisper-small", "MiniLM"):
        assert name in " ".join(fetched)
