"""Models from huggingface.co. A file comes when it is first needed, and then needs no network."""

import contextlib
import dataclasses
import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from vtg_tf.errors import DownloadError, InputError, VtgError
from vtg_tf.io import files
from vtg_tf.io.progress import log

_RECEIPT_VERSION = 1


def user_cache() -> Path:
    """vtg-tf's own folder in the user's cache. Downloads are in the hub's folder, beside it."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "vtg-tf")


@dataclasses.dataclass(frozen=True)
class Download:
    """A model's repository. Only one that the user names goes without a revision and digests.

    Attributes:
        repository: Such as "openai/whisper-base".
        revision: A commit's hash, so that a change upstream changes nothing here.
        sha256: Each file's digest, by its name. Unlike a revision, it vouches for the bytes.
        megabytes: The size of all those files.
        flag: The flag that takes a folder in place of the download, for messages.
    """

    repository: str
    revision: str = "main"
    sha256: Mapping[str, str] = dataclasses.field(default_factory=dict, hash=False)
    megabytes: int | None = None
    flag: str | None = None

    def path(self, filename: str) -> Path:
        """Where `filename` is, once it has been downloaded and checked.

        Raises:
            VtgError: It cannot be downloaded, or has the wrong digest.
        """
        path = self.cached(filename) or self._download(filename)
        if filename in self.sha256:
            self._check(filename, path)
        return path

    def fetch(self) -> None:
        """Downloads and checks every listed file."""
        for filename in self.sha256:
            self.path(filename)

    def cached(self, filename: str) -> Path | None:
        """Where `filename` is, if it is on this machine already."""
        import huggingface_hub

        found = huggingface_hub.try_to_load_from_cache(
            self.repository, filename, revision=self.revision
        )
        return Path(found) if isinstance(found, str) else None

    def url(self, filename: str) -> str:
        """Where a browser finds `filename`."""
        return f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{filename}"

    def _download(self, filename: str) -> Path:
        import huggingface_hub.constants

        log.info("Downloading %s of %s. This happens once.", filename, self.repository)
        try:
            return Path(
                huggingface_hub.hf_hub_download(self.repository, filename, revision=self.revision)
            )
        except Exception as error:  # Each of the hub's HTTP and storage clients has its own errors.
            cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            if huggingface_hub.constants.HF_HUB_OFFLINE:
                cause = "HF_HUB_OFFLINE is set"
            urls = " and ".join(map(self.url, dict.fromkeys([filename, *self.sha256])))
            by_hand = f"Download {urls} into a folder, and pass --{self.flag}=FOLDER."
            raise DownloadError(
                f"{filename} of {self.repository} is not on this machine, and could not be "
                f"downloaded ({cause}).\nWith a network, `vtg download` fetches the default "
                f"models. {by_hand if self.flag else ''}".strip()
            ) from error

    def _check(self, filename: str, path: Path) -> None:
        """Reads the file once. A receipt then vouches for it, while its size and date stay."""
        expected, blob = self.sha256[filename], path.resolve()
        snapshot = path.parents[filename.count("/")]
        receipt = snapshot.parents[1] / f"vtg-tf-checked-{filename.replace('/', '--')}.json"
        status = blob.stat()
        facts = {
            "format_version": _RECEIPT_VERSION,
            "sha256": expected,
            "bytes": status.st_size,
            "changed": status.st_mtime_ns,
        }
        with contextlib.suppress(InputError):
            if files.read_json(receipt) == facts:
                return
        # A read-only cache keeps no receipt. It names a large file by the hub's digest of it.
        if blob.name == expected and not os.access(receipt.parent, os.W_OK):
            return
        with blob.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        if found != expected:
            as_it_is = f" To use it as it is, pass --{self.flag}={snapshot}." if self.flag else ""
            raise VtgError(
                f"{blob}: this is not the {filename} of {self.repository} that vtg-tf was made "
                f"with. Its SHA-256 is {found}, not {expected}.\nIt was damaged. Delete it to "
                f"download it again.{as_it_is}"
            )
        with contextlib.suppress(OSError):
            files.write_json(receipt, facts)
