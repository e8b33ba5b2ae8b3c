"""Recognising each input among the catalogue's videos, by its content, and storing its result."""

import collections
import dataclasses
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from vtg_tf.analysis.inputs import Entry
from vtg_tf.analysis.media import NamedVideo
from vtg_tf.analysis.stored import Stored
from vtg_tf.library._items import Item, size
from vtg_tf.library.catalogue import IndexEntry, Record, named
from vtg_tf.library.view import Sheet
from vtg_tf.results import Analysis, Failure


def plan(sheet: Sheet, entries: Iterable[Entry], digest: Callable[[Path], str]) -> list[Item]:
    """An item for each different input. Videos that were touched or moved are recorded so."""
    items: dict[str, Item] = {}
    touched, moves = [], []
    for entry in entries:
        item = Item(entry, sheet.directory, digest)
        if items.setdefault(item.path, item) is not item:
            continue
        if (record := sheet.index.at(item.path)) and item.is_of(record):
            item.record = record
    _find_moved(sheet, list(items.values()), digest)
    for item in items.values():
        if record := item.record:
            if sheet.index.at(item.path) is not record:
                moves.append((record, item.path, item.name))
            if (record.stamp, record.features) != (item.stamp, item.features):
                record.stamp, record.features = item.stamp, item.features
                touched.append(record)
    touched += sheet.index.move(moves)
    for item in items.values():  # An absolute name is out of date if the whole project has moved.
        record = sheet.index.at(item.path)
        is_absolute = record and Path(record.name).is_absolute()
        if record and is_absolute and item.stamp and not os.path.lexists(record.name):
            touched += sheet.index.move([(record, item.path, item.name)])
    sheet.catalogue.save(set(touched))
    return list(items.values())


def store(
    sheet: Sheet, item: Item, result: Analysis | Failure, model: str, entry: IndexEntry | None
) -> Record | None:
    """Records a result. A failure takes no earlier result away, and a missing file gets no row."""
    is_path = not isinstance(item.entry, Stored) and not item.path.startswith("<")
    if isinstance(result, Failure) and is_path and not os.path.lexists(item.name):
        return None
    sha256 = item.record.sha256 if item.record else item.sha256
    if not (is_steady := item.is_steady()) and item.record:
        return item.record  # The result may be of another video. The next run looks again.
    record = item.record or sheet.index.at(item.path)
    earlier = sheet.catalogue.analysis(record) if record and record.has_result else None
    # A file that cannot be read, such as a cloud drive's empty stand-in, is not yet another video.
    is_other = bool(record and not item.record and isinstance(result, Analysis))
    replaced: list[Record] = []
    if record is None or (is_other and _is_another_video(item, record, earlier, result)):
        record, *replaced = sheet.index.add(item.path, record.name if record else item.name)
    if is_other or not record.has_result:
        record.sha256, record.stamp = sha256 if is_steady else None, item.stamp
        record.features = item.features
    if isinstance(result, Failure):
        record.cells = record.cells | {"error": result.error}
        sheet.catalogue.save([record])
        return record
    if earlier and not is_other:  # A titler alone, say, leaves the paragraph as it is.
        parts = {name: getattr(earlier, name) for name, x in vars(result).items() if x is None}
        parts.pop("damage", None)
        result = dataclasses.replace(result, **parts)
    record.cells = result.as_dict() | {"video": record.name}
    record.model = model
    sheet.catalogue.save(
        [record, *replaced], {record.id: result}, {record.id: entry} if entry else {}
    )
    return record


def _is_another_video(
    item: Item, record: Record, earlier: Analysis | None, result: Analysis | Failure
) -> bool:
    """Whether new content at the path of `record` is a different recording."""
    if not (earlier and record.sha256 and record.stamp and item.stamp):
        return False  # It had failed, or was being copied. Features go by their video's name.
    if earlier.damage and item.stamp[0] > record.stamp[0]:
        return False  # Its copy has been completed.
    # If only its metadata has changed, the models see and hear exactly what they did before.
    return isinstance(result, Analysis) and named(result, earlier.video) != earlier


def _find_moved(sheet: Sheet, items: Sequence[Item], digest: Callable[[Path], str]) -> None:
    """Gives each item with no record that of a video with its content, which has left its path."""
    found, paths = {item.record for item in items}, {item.path for item in items}
    others = [x for x in sheet.catalogue.records.values() if x.sha256 and x not in found]
    sizes, by_content = {size(record.stamp) for record in others}, collections.defaultdict(list)
    for record in others:
        by_content[record.sha256].append(record)
    arrivals = collections.defaultdict(list)
    for item in items:
        is_new = not item.record and not item.path.startswith("<")
        if is_new and size(item.stamp) in sizes and item.sha256 in by_content:
            arrivals[item.sha256].append(item)
    for sha256, alike in arrivals.items():
        gone: dict[str, collections.deque[Record]] = collections.defaultdict(collections.deque)
        for record in by_content[sha256]:
            if record.is_replaced or record.path in paths or _has_left(sheet, record, digest):
                gone[Path(record.path).name].append(record)
        for item in alike:  # Of several copies, each takes the one that had its name.
            if namesakes := gone.get(Path(item.path).name):
                item.record = namesakes.popleft()
        rest = (record for records in gone.values() for record in records)
        for item in alike:
            item.record = item.record or next(rest, None)


def _has_left(sheet: Sheet, record: Record, digest: Callable[[Path], str]) -> bool:
    if record.path.startswith("<"):
        return False
    path = sheet.directory.absolute(record.path)
    if not record.stamp:  # Features: a file of their own, or a name in a folder or an archive.
        return not (path if path.suffix == ".npy" else path.parent).exists()
    return not Item(NamedVideo(str(path), path), sheet.directory, digest).is_of(record)
