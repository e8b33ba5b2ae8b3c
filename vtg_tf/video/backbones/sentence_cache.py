"""Embedding a sentence is slow, so all runs share what each text tower has embedded."""

import contextlib
import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from vtg_tf.io import downloads, progress
from vtg_tf.io.progress import log

_FILE = "sentence-embeddings-v1.sqlite"  # The version is in the name.
_BATCH = 16


def embedded(
    sentences: Sequence[str],
    embed: Callable[[Sequence[str]], np.ndarray],
    *,
    model: bytes,
    folder: Path | None = None,
) -> np.ndarray:
    """float32 `[sentences, width]`. Only new sentences go through `embed`, shortest first.

    Args:
        sentences: They are kept only as digests.
        embed: The text tower.
        model: Tells its weights from others.
        folder: The cache's. By default, vtg-tf in the user's cache.
    """
    keys = {text: hashlib.sha256(model + text.encode()).digest() for text in sentences}
    with contextlib.closing(_open((folder or downloads.user_cache()) / _FILE)) as cache:

        def stored(text: str) -> tuple[bytes] | None:
            query = "SELECT vector FROM embeddings WHERE key = ?"
            return cache.execute(query, [keys[text]]).fetchone()

        new = sorted((text for text in keys if stored(text) is None), key=len)
        with progress.bar(label="Embedding sentences", unit="sentence", total=len(new)) as bar:
            for start in range(0, len(new), _BATCH):
                batch = new[start : start + _BATCH]
                rows = zip(map(keys.get, batch), embed(batch).astype("<f2"), strict=True)
                with cache:
                    cache.executemany("INSERT OR REPLACE INTO embeddings VALUES (?, ?)", rows)
                bar.update(len(batch))
        vectors = [np.frombuffer(row[0], "<f2") for row in map(stored, sentences) if row]
    return np.array(vectors, np.float32)


def _open(path: Path) -> sqlite3.Connection:
    schema = "CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, vector BLOB)"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        cache = sqlite3.connect(path, timeout=60)
        cache.execute(schema)
        with cache:
            cache.execute("PRAGMA user_version = 1")  # Fails now if it is read-only.
    except (OSError, sqlite3.Error) as error:
        log.warning("warning: %s: embeddings will not be kept: %s.", path, error)
        cache = sqlite3.connect("")  # A temporary one.
        cache.execute(schema)
    return cache
