"""Opening, changing and saving documents. The page holds the text, and every change to it is kept as a draft."""

import json
import threading
from pathlib import Path
from typing import Any, Literal

from starlette.requests import Request
from starlette.responses import Response

from grouser.files import limits
from grouser.files.documents import parse_toml
from grouser.files.errors import InputError
from grouser.studio.editing.drafts import Draft, Drafts
from grouser.studio.editing.text.encoding import encoded_like, text_of
from grouser.studio.server.endpoints import RequestBody, folder_of, get, jobs_of, post
from grouser.studio.server.folder import Folder, Missing, digest_of

# Held from reading a file to keeping its draft, so that a slow edit cannot undo a later one or be missed by a reload.
_drafting = threading.Lock()


class _DocumentQuery(RequestBody):
    path: str
    side: Literal["left", "right"] = "left"  # that is drawn


class _KeyChange(RequestBody):
    path: list[int | str]
    value: Any = None
    toml: str | None = None
    si: float | None = None
    unit: str = ""
    shown: str = ""
    remove: bool = False
    insert: bool = False
    unless_given: bool = False
    prune: bool = False  # whether the keys go that its table knows no longer


class _Text(_DocumentQuery):
    text: str
    base: str | None  # the digest of the file that the text was made from
    scratch: bool = False  # whether the text is of no file, so that no draft is kept
    edits: tuple[_KeyChange, ...] = ()


def _open(request: Request, query: _DocumentQuery) -> Response:
    folder = folder_of(request)
    with _drafting:
        disk, draft = _on_disk(folder, query.path), Drafts(folder).read(query.path)
    if draft is None:
        if disk is None:
            raise Missing(f"{query.path}: there is no such file; it may have been moved or deleted")
        draft = Draft(path=query.path, base=disk[1], text=disk[0])
    return _answer(draft, disk, query.side)


def _peek(request: Request, query: _DocumentQuery) -> dict[str, Any]:
    """Tell what another program or another page has done to the document meanwhile."""
    folder = folder_of(request)
    drafts = Drafts(folder)
    with _drafting:
        draft, digest = drafts.read(query.path), folder.digest(query.path)
    return {"digest": digest, "draft": draft and draft.text, "has_drafts": drafts.has_folder()}


def _change(request: Request, body: _Text) -> Response:
    folder = folder_of(request)
    with _drafting:
        disk, text = _on_disk(folder, body.path), _edited(body)
        if body.scratch:
            disk, draft = None, Draft(path=body.path, base=None, text=text)
        else:
            draft = _kept(folder, body, text, disk)
    return _answer(draft, disk, body.side)


def _save(request: Request, body: _Text) -> Response:
    folder = folder_of(request)
    with _drafting:
        disk = _on_disk(folder, body.path)
        draft = _kept(folder, body, _edited(body), disk)
        original = folder.read(body.path).data if disk else b""
        digest = folder.save(body.path, encoded_like(draft.text, original, Path(body.path)), draft.base)
        Drafts(folder).drop(body.path)
    return _answer(draft.model_copy(update={"base": digest}), (draft.text, digest), body.side)


def _copy(request: Request, body: _Text) -> dict[str, str]:
    """Save the text under a free name beside the file."""
    folder = folder_of(request)
    original = folder.read(body.path).data if _on_disk(folder, body.path) else b""
    name = folder.free_name(body.path)
    folder.save(name, encoded_like(_edited(body), original, Path(name)), None)
    return {"path": name}


async def _settle(request: Request, body: _Text) -> Any:
    folder_of(request).resolve(body.path)
    return await jobs_of(request).call(
        "grouser.studio.editing.settling:settle", name=body.path, text=body.text
    )


def _on_disk(folder: Folder, name: str) -> tuple[str, str] | None:
    """Give the file's text and its digest."""
    if Path(name).suffix.lower() != ".toml":
        folder.resolve(name)
        raise InputError(f"{name}: only TOML files are edited here; give a name that ends in .toml")
    try:
        data = folder.read(name).data
    except Missing:
        return None
    return text_of(data, Path(name)), digest_of(data)


def _edited(body: _Text) -> str:
    from grouser.studio.editing.text.edits import Edit, apply_edits
    from grouser.studio.editing.views import without_strays

    text = before = body.text.replace("\r\n", "\n").replace("\r", "\n")
    if len(text.encode()) > limits.DOCUMENT_BYTES:
        raise InputError(
            f"{body.path}: the text is over the limit of {limits.DOCUMENT_BYTES / 1e6:g} MB; shorten it"
        )
    if body.edits:
        edits = [Edit(tuple(edit.path), **edit.model_dump(exclude={"path", "prune"})) for edit in body.edits]
        text = apply_edits(text, edits, body.path)
    if switched := [tuple(edit.path[:-1]) for edit in body.edits if edit.prune]:
        text = without_strays(before, text, body.path, switched)
    return text


def _kept(folder: Folder, body: _Text, text: str, disk: tuple[str, str] | None) -> Draft:
    """Keep the text as the file's draft, unless the file itself says the same."""
    drafts, draft = Drafts(folder), Draft(path=body.path, base=body.base, text=text)
    if disk and disk[0] == text:
        drafts.drop(body.path)
        return draft.model_copy(update={"base": disk[1]})
    if not body.edits and not _is_toml(text) and (earlier := drafts.read(body.path)):
        draft.last_good = earlier.text if _is_toml(earlier.text) else earlier.last_good
    drafts.write(draft)
    return draft


def _is_toml(text: str) -> bool:
    try:
        parse_toml(text, "")
    except InputError:
        return False
    return True


def _answer(draft: Draft, disk: tuple[str, str] | None, side: str) -> Response:
    from grouser.studio.editing.views import view_of

    text, digest = disk or (None, None)
    is_dirty = draft.text != text
    answer = {
        "text": draft.text,
        "base": draft.base if is_dirty else digest,
        "dirty": is_dirty,
        "saved": text,
        "conflict": {"digest": digest} if is_dirty and digest != draft.base else None,
        **view_of(draft.text, draft.last_good or text or "", draft.path, side),
    }
    try:
        data = json.dumps(answer, allow_nan=False, default=str)
    except ValueError:  # TOML has numbers without end, which JSON lacks
        data = json.dumps(
            json.loads(json.dumps(answer, default=str), parse_constant=lambda word: str(float(word)))
        )
    return Response(data, media_type="application/json")


routes = [
    get("/api/documents/open", _open),
    get("/api/documents/peek", _peek),
    post("/api/documents/change", _change),
    post("/api/documents/save", _save),
    post("/api/documents/copy", _copy),
    post("/api/documents/settle", _settle),
]
