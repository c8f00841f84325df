"""Listing, making, renaming, deleting and uploading the folder's files."""

import os
from pathlib import Path, PurePosixPath
from typing import Any

import tomli_w
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request

from grouser.files import library, limits
from grouser.files.errors import InputError
from grouser.files.text import read_bytes
from grouser.files.version import VERSION
from grouser.files.writing import remedy, replacing
from grouser.studio.browsing.listing import list_folder, list_samples
from grouser.studio.editing.drafts import Drafts
from grouser.studio.server.endpoints import RequestBody, TooLarge, folder_of, get, post
from grouser.studio.server.folder import DATA_SUFFIXES, OWN, Conflict, Folder, Missing

_TRASH = f"{OWN}/trash"


class Named(RequestBody):
    path: str


class FromSource(Named):
    source: str


class NewScenario(FromSource):
    keys: dict[str, str] = Field(default_factory=dict)


class PlannedUpload(RequestBody):
    into: str
    sizes: dict[str, int]  # of each file, by its name within the upload


def _listing(request: Request) -> dict[str, Any]:
    folder = folder_of(request)
    facts = {"folder": str(folder.root), "version": VERSION, "drafts": Drafts(folder).names()}
    return {**facts, "samples": list_samples(), **list_folder(folder)}


def _free_name(request: Request, query: Named) -> dict[str, str]:
    folder = folder_of(request)
    return {"path": folder.free_name(query.path, Drafts(folder).names())}


def _copy_sample(request: Request, body: FromSource) -> dict[str, str]:
    sample = read_bytes(library.find_any(body.source), limits.DOCUMENT_BYTES)
    return _make(folder_of(request), body.path, sample)


def _duplicate(request: Request, body: FromSource) -> dict[str, str]:
    folder = folder_of(request)
    return _make(folder, body.path, folder.read(body.source).data)


def _new_scenario(request: Request, body: NewScenario) -> dict[str, str]:
    """`source` is the vehicle: a file of the folder, or a name in the library."""
    folder, vehicle = folder_of(request), body.source
    if library.is_file_name(vehicle):
        vehicle = Path(os.path.relpath(folder.resolve(vehicle), folder.resolve(body.path).parent)).as_posix()
    keys = {"format": 1, "vehicle": vehicle, "trial": "straight", "speed": "5 km/h", **body.keys}
    return _make(folder, body.path, tomli_w.dumps(keys).encode())


def _make(folder: Folder, name: str, data: bytes) -> dict[str, str]:
    _vacant(folder, name)
    folder.save(name, data, None)
    return {"path": folder.name_of(folder.resolve(name))}


def _rename(request: Request, body: FromSource) -> dict[str, str]:
    folder = folder_of(request)
    moved = _move(folder, body.source, body.path)
    Drafts(folder).move(body.source, moved["path"])
    return moved


def _delete(request: Request, body: Named) -> dict[str, str]:
    """The file goes to the studio's trash, from where it can be fetched back."""
    folder = folder_of(request)
    if folder.resolve(body.path).exists():
        _move(folder, body.path, folder.free_name(f"{_TRASH}/{PurePosixPath(body.path).name}"))
    Drafts(folder).drop(body.path)
    return {}


def _move(folder: Folder, source: str, name: str) -> dict[str, str]:
    if not folder.resolve_for_writing(source).is_file():
        raise Missing(f"{source}: there is no such file; it may have been moved or deleted")
    target = _vacant(folder, name)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # Of a link, the link itself is moved.
        (folder.resolve(str(PurePosixPath(source).parent)) / PurePosixPath(source).name).rename(target)
    except OSError as error:
        raise InputError(
            f"{source} cannot be moved to {name}: {remedy(error, 'check the permissions')}"
        ) from None
    return {"path": folder.name_of(target)}


def _vacant(folder: Folder, name: str) -> Path:
    path = folder.resolve_for_writing(name)
    if os.path.lexists(path) or Drafts(folder).read(name):
        raise Conflict(f"{name} exists already; choose another name", None)
    return path


def _plan_upload(request: Request, body: PlannedUpload) -> dict[str, dict[str, str]]:
    """Give a place to each file of a kind that Grouser reads.

    Files find each other by name, as a raster does its .prj. So if a name is taken, they all go into a new subfolder.
    """
    folder = folder_of(request)
    names = [name for name in body.sizes if _is_data(PurePosixPath(name))]
    if not names:
        raise InputError("Grouser reads none of these files; check how their names end")
    if len(names) > limits.STUDIO_UPLOAD_FILES:
        raise TooLarge(
            f"these are {len(names):,} files, over the limit of {limits.STUDIO_UPLOAD_FILES:,} for one upload; "
            "copy them into the folder yourself"
        )
    into = PurePosixPath(body.into)
    if any(folder.resolve(str(into / name)).exists() for name in names):
        into = PurePosixPath(folder.free_name(str(into / "upload")))
    for name in names:
        _check_size(name, body.sizes[name])
    return {"places": {name: folder.name_of(_vacant(folder, str(into / name))) for name in names}}


def _is_data(name: PurePosixPath) -> bool:
    return name.suffix.lower() in DATA_SUFFIXES and not any(part.startswith(".") for part in name.parts)


def _check_size(name: str, size: int) -> None:
    if size > limits.STUDIO_UPLOAD_BYTES:
        raise TooLarge(
            f"{name}: the file is over the limit of {limits.STUDIO_UPLOAD_BYTES / 1e6:g} MB for an upload; "
            "copy it into the folder yourself"
        )


async def _upload(request: Request) -> dict[str, str]:
    """The body is the file, which appears whole or not at all, and replaces nothing."""
    folder, name = folder_of(request), request.query_params.get("path", "")
    path = _vacant(folder, name)
    _check_size(name, int(request.headers.get("content-length", 0)))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft, draft.open("wb") as file:
            async for chunk in request.stream():
                _check_size(name, file.tell() + len(chunk))
                await run_in_threadpool(file.write, chunk)
            _vacant(folder, name)
    except ClientDisconnect:
        raise InputError(f"{name}: the upload was broken off; upload it again") from None
    except OSError as error:
        raise InputError(f"{name}: {remedy(error, 'give another place')}") from None
    return {"path": folder.name_of(path)}


routes = [
    get("/api/files", _listing),
    get("/api/files/free-name", _free_name),
    post("/api/files/copy-sample", _copy_sample),
    post("/api/files/duplicate", _duplicate),
    post("/api/files/new-scenario", _new_scenario),
    post("/api/files/rename", _rename),
    post("/api/files/delete", _delete),
    post("/api/files/plan-upload", _plan_upload),
    post("/api/files/upload", _upload),
]
