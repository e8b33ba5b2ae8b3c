"""X-CLIP, in Keras and on ONNX Runtime, against what transformers' XCLIPModel gives."""

import numpy as np
import pytest
import tokenizers
from safetensors.numpy import save_file

from tests.video.backbones import tiny_xclip
from vtg_tf.analysis import motion
from vtg_tf.analysis.video import Video
from vtg_tf.io import runtime
from vtg_tf.video.backbones.checkpoint import Checkpoint
from vtg_tf.video.backbones.xclip_quantized import Xclip
from vtg_tf.video.extract import Extractor
from vtg_tf.video.frames import Frames

# transformers' video_embeds[:, :4] and logits_per_video, for `tiny_xclip`'s weights and inputs.
EMBEDDINGS = [[-0.01213, 0.37301, -0.03356, -0.11096], [-0.01573, 0.36763, -0.03762, -0.11567]]
LOGITS = [[2.4633, 1.6992, 1.4965], [2.5521, 1.7755, 1.5707]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("xclip")
    save_file(tiny_xclip.tensors(), folder / "model.safetensors")
    ids = {word: n for n, word in enumerate(tiny_xclip.WORDS)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(ids, "<pad>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    ends = [(word, ids[word]) for word in ("<s>", "</s>")]
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing("<s> $A </s>", None, ends)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch, folder):
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))


def test_keras_equals_transformers(folder):
    runtime.start()
    from vtg_tf.video.backbones import xclip

    weights = Checkpoint(folder / "model.safetensors")
    clips = xclip.XclipVision(weights).encode(tiny_xclip.pictures())
    logits = xclip.XclipMatcher(weights)(clips, xclip.XclipText(weights)(np.array(tiny_xclip.IDS)))
    np.testing.assert_allclose(clips[:, 0, :4], EMBEDDINGS, atol=2e-5)
    np.testing.assert_allclose(logits, LOGITS, atol=2e-4)


@pytest.mark.parametrize(("is_quantized", "error"), [(False, 1e-4), (True, 1e-2)])
def test_onnx_equals_transformers(folder, is_quantized, error):
    model = Xclip(folder, is_quantized=is_quantized)
    clips = np.stack([model.encode(clip) for clip in tiny_xclip.pictures()])
    np.testing.assert_allclose(clips[:, 0, :4], EMBEDDINGS, atol=error)
    logits = model.match(clips, model.embed(tiny_xclip.SENTENCES))
    np.testing.assert_allclose(logits, LOGITS, atol=20 * error)
    assert np.isfinite(model.embed(["a dog " * 100])).all()


def test_a_row_joins_the_central_square_of_eight_frames_to_another_backbone(folder):
    wide = np.pad(tiny_xclip.pictures()[0], [(0, 0), (0, 0), (50, 50), (0, 0)], "edge")
    extractor = Extractor("pixels+xclip", weights=[str(folder)])
    rows, _ = extractor.encode(Frames(wide, fps=4))
    assert rows.shape == (1, 432 + tiny_xclip.OUT)
    np.testing.assert_allclose(rows[0, 432:436], EMBEDDINGS[0], atol=2e-3)


def test_a_videos_clips_are_encoded_once_and_keep_their_direction(monkeypatch, folder):
    model, encoded = Xclip(folder, is_quantized=False), []
    encode = model.encode
    monkeypatch.setattr(model, "encode", lambda clip: encoded.append(1) or encode(clip))
    monkeypatch.setattr(motion.matching, "_xclip", lambda: model)
    frames = Frames(np.concatenate(tiny_xclip.pictures()), fps=4)
    video = Video("a", np.zeros((2, 3)), 4.0, source=frames)
    motion.clips(video, [(2, 4)])
    logits = motion.match(motion.clips(video, [(0, 2), (2, 4)]), tiny_xclip.SENTENCES)
    np.testing.assert_allclose(logits, LOGITS, atol=1e-2)
    assert len(encoded) == 2
