"""A recording as a file. docs/recordings.md has the format.

Reading runs nothing from the file. Every block has a checksum, and every field is checked before it is believed.
"""

import json
import ntpath
import os
import re
import struct
import zlib
from collections.abc import Callable, Iterator
from importlib.util import decode_source
from io import FileIO
from itertools import groupby
from typing import Any

from clew.bytecode.versions import Action
from clew.errors import ClewError
from clew.files import RECORDING_HEADER
from clew.tracing.recording.blocks import Block, Store, compress, little_endian
from clew.tracing.recording.notes import Batch, Notes, encoded
from clew.tracing.recording.outlines import Outline, Row, outline_of
from clew.tracing.recording.places import Places
from clew.tracing.recording.run import Assumption, Ending, Origin, Recording, Watched, Watchpoint
from clew.tracing.recording.tape import CHUNK_NODES, Tape

VERSION = 1
_TRAILER = struct.Struct("<QIII4s")
_END = b"end\n"
_MOST_SITES = 1 << 26
_IN_NO_PATH = re.compile(r"[\0\ud800-\udc7f\udd00-\udfff]")

# A list is of one shape, a tuple is a list of just those shapes, and a set has alternatives.
_BLOCK = (int, int, int, int)
_MAYBE = {int, None}
_ROW = (int, str, str, {str, int, None}, (_MAYBE, _MAYBE, _MAYBE, _MAYBE), [int], _MAYBE)
_INDEX = {
    "nodes": int,
    "sites": int,
    "chunks": [_BLOCK],
    "batches": [(int, int, _BLOCK, _BLOCK)],
    "secrets": [(str, str)],
    "is_scrubbed": bool,
    "files": [(str, str, [int])],
    "codes": [(str, str, int, [_ROW], int, [[int]])],
    "assumptions": [(int, int, str)],
    "ending": (int, {str, None}, {int, "negative"}, [(int, int)], bool),
    "variables": [(str, int)],
    "watched": [((str, int, {str, None}, int, bool, {str, None}), (int, bool, int, str))],
    "output": int,
    "origin": (str, str, str),
    "cut": str,
}


def _fits(value: object, shape: Any) -> bool:
    if type(shape) is set:
        return any(_fits(value, each) for each in shape)
    if type(shape) in (list, tuple):
        shapes = shape * len(value) if type(value) is list and type(shape) is list else shape
        return type(value) is list and len(value) == len(shapes) and all(map(_fits, value, shapes))
    if type(value) is int:
        return 0 <= value < 1 << 62 if shape is int else shape == "negative" and -(1 << 62) < value < 0
    return value is None if shape is None else type(value) is shape


class _Writer:
    def __init__(self) -> None:
        self.pieces: list[bytes] = [b"%s%d\n" % (RECORDING_HEADER, VERSION)]
        self._size = len(self.pieces[0])

    def add(self, data: bytes | Block) -> tuple[int, int, int, int]:
        piece, full_size = (
            (data.compressed(), data.full_size) if isinstance(data, Block) else (compress(data), len(data))
        )
        self.pieces.append(piece)
        self._size += len(piece)
        return self._size - len(piece), len(piece), full_size, zlib.crc32(piece)

    def take(self) -> bytes:
        pieces, self.pieces = self.pieces, []
        return b"".join(pieces)


def _stored_row(row: Row) -> tuple[object, ...]:
    """A constant may be a secret, so only its presence is stored."""
    is_name = type(row.operand) is str and row.action not in (Action.LOAD_CONSTANT, Action.RETURN)
    operand = row.operand if is_name or row.operand is None else 0
    return row.offset, row.name, row.action.name, operand, *row[4:]


def _codes(recording: Recording) -> tuple[list[object], dict[int, int]]:
    """Return the codes as they are stored, and the number of each by its identity."""
    codes: list[object] = []
    numbers: dict[int, int] = {}
    places = recording.places.in_files(recording.texts.__contains__)
    for identity, its in groupby(places, lambda each: id(each[1].code)):
        sites = dict(its)
        *names, rows = outline_of(sites[min(sites)].code)
        halves = [sites[site].halves if site in sites else () for site in range(min(sites), max(sites) + 1)]
        numbers[identity] = len(codes)
        codes.append((*names, list(map(_stored_row, rows)), min(sites), halves))
    return codes, numbers


def _secrets_met(notes: Notes) -> list[tuple[str, str]]:
    """Even a recording that keeps secrets has no use for the rest of the environment."""
    spelled = {text: encoded(text)[1:-1] for text in notes.secrets}
    met = {text for blob in map(notes.spelled, range(len(notes.batches))) for text in spelled if spelled[text] in blob}
    return [each for each in notes.secrets.items() if each[0] in met]


def pieces_of(recording: Recording, screened: Callable[[bytes], bytes], shows_secrets: bool) -> Iterator[bytes]:
    """Yield the file's bytes. `screened` gives a source file as it is to be stored."""
    writer, tape, values = _Writer(), recording.tape("a recording"), recording.values(shows_secrets)
    notes, chunks, batches = recording.notes or Notes(), [], []
    for chunk in tape.chunks:
        chunks.append(writer.add(chunk if isinstance(chunk, Block) else little_endian(chunk)))
        yield writer.take()
    for number, batch in enumerate(notes.batches):
        batches.append((*batch[:2], writer.add(batch.notes), writer.add(encoded(values.scrubbed(number)))))
        yield writer.take()
    codes, numbers = _codes(recording)
    raised_at = [(numbers[id(code)], offset) for code, offset in recording.ending.raised_at if id(code) in numbers]
    index = {
        "nodes": tape.node_count,
        "sites": tape.site_count,
        "chunks": chunks,
        "batches": batches,
        "secrets": _secrets_met(notes) if shows_secrets else [],
        "is_scrubbed": not shows_secrets,
        "files": [
            (path, screened(text).decode("latin-1"), sorted(recording.executed.get(path, ())))
            for path, text in recording.texts.items()
        ],
        "codes": codes,
        "assumptions": [(site, *each) for site, each in recording.assumptions.items()],
        "ending": recording.ending._replace(raised_at=raised_at),  # type: ignore[arg-type]
        "variables": list(recording.variables.items()),
        "watched": list(recording.watched.items()),
        "output": recording.output,
        "origin": recording.origin,
        "cut": recording.cut,
    }
    trailer = _TRAILER.pack(*writer.add(json.dumps(index).encode()), _END)
    yield writer.take() + trailer


def _index_of(store: Store, size: int) -> dict[str, Any]:
    header = store.read(0, len(RECORDING_HEADER) + 10)
    version, ended, _ = header.removeprefix(RECORDING_HEADER).partition(b"\n")
    if header and (RECORDING_HEADER + b"%d\n" % VERSION).startswith(header):
        raise ClewError(f"{store.name} is cut off")
    if not (header.startswith(RECORDING_HEADER) and ended and version.isdigit()):
        raise ClewError(f"{store.name} is {'not a recording' if header else 'empty'}; `clew record` makes one")
    if int(version) != VERSION:
        raise ClewError(
            f"{store.name} is in version {int(version)} of the format, and this clew reads {VERSION}; upgrade clew"
        )
    *where, end = _TRAILER.unpack(store.read(max(size - _TRAILER.size, 0), _TRAILER.size).rjust(_TRAILER.size))
    if end != _END:
        raise ClewError(f"{store.name} is cut off")
    try:
        index = json.loads(_block(store, size, where).read())
    except (ValueError, RecursionError):
        index = None
    for name, shape in _INDEX.items():
        if type(index) is not dict or not _fits(index.get(name), shape):
            raise store.damaged(f"its index has no sound {name!r}")
    return index  # type: ignore[no-any-return]


def _block(store: Store, size: int, fields: list[int]) -> Block:
    if fields[0] + fields[1] > size:
        raise store.damaged("a block lies past its end")
    return Block(store, *fields)


def _source(store: Store, path: str, text: str) -> bytes:
    """Each character of the text is a byte of the file."""
    try:
        os.path.realpath(path)
        source = text.encode("latin-1")
        decode_source(source)
    except (SyntaxError, ValueError, LookupError):
        raise store.damaged("a source file in it is not text") from None
    return source


def _outline(store: Store, lengths: dict[str, int], fields: list[Any]) -> Outline:
    path, name, first_line, stored, _, halves = fields
    if path not in lengths or not all(row[2] in Action.__members__ for row in stored):
        raise store.damaged(f"the code of {name} makes no sense")
    rows = [
        Row(at, op, Action[action], operand, tuple(where), *rest) for at, op, action, operand, where, *rest in stored
    ]
    offsets, lines = {row.offset for row in rows}, lengths[path]
    is_placed = all(0 <= (row.position[0] or 0) <= (row.position[1] or row.position[0] or 0) <= lines for row in rows)
    if not is_placed or not all({half, half & ~1} <= offsets for some in halves for half in some):
        raise store.damaged(f"the code of {name} does not fit its source")
    return Outline(path, name, first_line, rows)


def _respell_paths(index: dict[str, Any]) -> None:
    """Spell the paths of a run on another system as this one would: `C:\\app` is `/C:/app`, and `/app` is `\\app`."""
    home, command, main_file = index["origin"]
    separator = "\\" if ntpath.splitdrive(home)[0] else "/"
    if separator == os.sep:
        return

    def respelled(path: str) -> str:
        return os.sep * (path[1:2] == ":") + path.replace(separator, os.sep)

    index["origin"] = respelled(home), command, respelled(main_file)
    for fields in (*index["files"], *index["codes"], *(at for at, _ in index["watched"])):
        fields[0] = respelled(fields[0])


def read(path: str) -> Recording:
    """The file stays open for as long as the recording is in use."""
    try:
        file = FileIO(path)
        store = Store(path, file)
        size = file.seek(0, os.SEEK_END)
    except OSError as error:
        raise ClewError(f"cannot read {path}: {error.strerror}") from None
    index = _index_of(store, size)
    _respell_paths(index)
    texts = {name: _source(store, name, text) for name, text, _ in index["files"]}
    lengths = {name: decode_source(text).count("\n") + 1 for name, text in texts.items()}
    outlines, places = [_outline(store, lengths, fields) for fields in index["codes"]], Places()
    for outline, (*_, first_site, halves) in zip(outlines, index["codes"], strict=True):
        places.add(first_site, outline, list(map(tuple, halves)))
    ending = Ending(*index["ending"])
    variables, watched = dict(index["variables"]), {Watchpoint(*at): Watched(*found) for at, found in index["watched"]}
    nodes = [ending.node, index["output"], *variables.values(), *(each.node for each in watched.values())]
    if (
        max(nodes) >= index["nodes"]
        or not 0 < index["sites"] < _MOST_SITES
        or len(index["chunks"]) != -(-index["nodes"] // CHUNK_NODES)
        or any(first + len(halves) > index["sites"] for *_, first, halves in index["codes"])
        or any(
            code >= len(outlines) or at not in (row.offset for row in outlines[code].rows)
            for code, at in index["ending"][3]
        )
        or any(batch[0] >= 1 << 32 for batch in index["batches"])
    ):
        raise store.damaged("its index does not fit its graph")
    batches = [
        Batch(each[0], each[1], _block(store, size, each[2]), _block(store, size, each[3])) for each in index["batches"]
    ]
    return Recording(
        Tape([_block(store, size, each) for each in index["chunks"]], index["nodes"], index["sites"], store),
        places,
        texts,
        {name: set(lines) for name, _, lines in index["files"] if lines},
        {site: Assumption(made_at, text) for site, made_at, text in index["assumptions"]},
        Notes(batches, dict(index["secrets"]), index["is_scrubbed"], store),
        ending._replace(raised_at=[(outlines[code], offset) for code, offset in index["ending"][3]]),
        variables,
        watched,
        output=index["output"],
        origin=Origin(*(_IN_NO_PATH.sub("", each) for each in index["origin"])),
        cut=index["cut"],
        is_stored=True,
    )
