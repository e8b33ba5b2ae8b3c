"""Downloads are checked against their digests, once."""

import hashlib
import os

import huggingface_hub
import pytest

from vtg_tf.errors import InputError
from vtg_tf.video.backbones import DEFAULT_BACKBONE, digests, weights
from vtg_tf.video.backbones.catalog import look_up

FILE, GOOD = "model.safetensors", b"the weights"
DIGEST = hashlib.sha256(GOOD).hexdigest()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A cache in the hub's layout. Downloads hold `content`, and always claim the right digest."""

    class Hub:
        content, reads = GOOD, 0
        blob, snapshot = tmp_path / "blobs" / DIGEST, tmp_path / "snapshots" / "any"

    def download(repository, filename):
        for folder in (Hub.blob.parent, Hub.snapshot):
            folder.mkdir(parents=True, exist_ok=True)
        Hub.blob.write_bytes(Hub.content)
        (Hub.snapshot / filename).unlink(missing_ok=True)
        (Hub.snapshot / filename).symlink_to(Hub.blob)
        return str(Hub.snapshot / filename)

    def cached(repository, filename):
        return path if (path := Hub.snapshot / filename).is_file() else None

    def counted(*arguments, digest=hashlib.file_digest):
        Hub.reads += 1
        return digest(*arguments)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(weights, "_cached", cached)
    monkeypatch.setattr(hashlib, "file_digest", counted)
    monkeypatch.setitem(digests.SHA256, f"{DEFAULT_BACKBONE}/{FILE}", DIGEST)
    return Hub


def locate(name="siglip", named=None):
    return weights.locate(*look_up(name), named)


def test_a_download_is_read_once_and_again_only_if_it_changes(hub):
    assert [locate().read_bytes() for _ in range(3)] == [GOOD] * 3
    assert hub.reads == 1
    hub.blob.write_bytes(GOOD.upper())
    os.utime(hub.blob, ns=(1, 1))
    with pytest.raises(InputError, match="SHA-256"):
        locate()


def test_a_wrong_download_stays_refused_and_both_remedies_work(hub):
    hub.content = b"other weights"
    for _ in range(2):
        with pytest.raises(InputError, match=f"{hub.blob}: .* not {DIGEST}") as refusal:
            locate()
    assert f"--backbone_weights={hub.snapshot}" in str(refusal.value)
    assert locate(named=hub.snapshot).read_bytes() == b"other weights"
    hub.blob.unlink()
    hub.content = GOOD
    assert locate().read_bytes() == GOOD


def test_a_model_that_is_not_listed_is_taken_as_it_comes(hub):
    hub.content = b"other weights"
    assert (locate("resnet50d.ra2_in1k").read_bytes(), hub.reads) == (b"other weights", 0)


def test_each_digest_is_of_a_backbone_by_its_canonical_name():
    for key in digests.SHA256:
        repository = key.rpartition("/")[0]
        assert [(x.name, x.weights) for x in look_up(repository)] == [(repository, "hub")]
