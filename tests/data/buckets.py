"""A bucket that is kept in memory."""

import io

import pytest

filesystem = pytest.importorskip("apache_beam.io.filesystem")

OBJECTS, READS = {}, []
BUCKET = "memory://bucket"


class Upload(io.BytesIO):
    """An object that appears when it is closed, as in a real bucket."""

    def __init__(self, path):
        super().__init__()
        self.path = path

    def close(self):
        if not self.closed:
            OBJECTS[self.path] = self.getvalue()
        super().close()


class MemoryFileSystem(filesystem.FileSystem):
    """Beam finds it as a subclass. What the product has no use for is absent."""

    join = split = mkdirs = copy = None

    @classmethod
    def scheme(cls):
        return "memory"

    def has_dirs(self):
        return False

    def _list(self, prefix):
        return [self.metadata(path) for path in list(OBJECTS) if path.startswith(prefix)]

    def create(self, path, *_):
        return Upload(path)

    def open(self, path, *_):
        READS.append(path)
        return io.BytesIO(OBJECTS[path])

    def rename(self, sources, targets):
        for source, target in zip(sources, targets, strict=True):
            OBJECTS[target] = OBJECTS.pop(source)

    def exists(self, path):
        return path in OBJECTS

    def size(self, path):
        return len(OBJECTS.get(path, b""))

    def last_updated(self, path):
        return 1.0

    def metadata(self, path):
        return filesystem.FileMetadata(path, self.size(path), self.last_updated(path))

    def delete(self, paths):
        for path in paths:
            del OBJECTS[path]
