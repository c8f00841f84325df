"""Opening, changing and saving documents through the server."""

import codecs
import shutil
from pathlib import Path

import pytest

from grouser.files.errors import InputError
from grouser.files.library import SHIPPED
from grouser.studio.editing.drafts import Drafts
from grouser.studio.server.folder import Folder

STORED = Path(__file__).parents[1] / "stored" / "studio-format-1"
WHEEL = (SHIPPED / "vehicles" / "wheel.toml").read_bytes()
HEAVIER = [{"path": ["hull", "mass"], "value": "123 kg"}]


def opened(studio, name, data=None):
    if data is not None:
        (studio.folder / name).write_bytes(data)
    return studio.get("/api/documents/open", path=name).json


def send(studio, action, name, state, **more):
    body = {"path": name, "text": state["text"], "base": state["base"]} | more
    return studio.post(f"/api/documents/{action}", **body)


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("vehicles/*.toml")), ids=lambda path: path.stem)
def test_opening_and_saving_a_library_vehicle_changes_no_byte(studio, path):
    """An edit that is saved and then taken back makes the studio write the whole file twice."""
    plain = path.read_bytes()
    for data in (plain, codecs.BOM_UTF8 + plain.replace(b"\n", b"\r\n")):
        state = opened(studio, path.name, data)
        saved = send(studio, "save", path.name, state).json
        assert (studio.folder / path.name).read_bytes() == data and not saved["dirty"]
    other = send(studio, "save", path.name, state, text="# other\n").json
    assert (studio.folder / path.name).read_bytes() == codecs.BOM_UTF8 + b"# other\r\n"
    send(studio, "save", path.name, other, text=state["text"])
    assert (studio.folder / path.name).read_bytes() == data


def test_an_edit_is_a_draft_until_it_is_saved(studio):
    edited = send(studio, "change", "draft.toml", opened(studio, "draft.toml", WHEEL), edits=HEAVIER).json
    assert (studio.folder / "draft.toml").read_bytes() == WHEEL
    assert opened(studio, "./draft.toml")["text"] == edited["text"] and edited["dirty"]
    assert not send(studio, "save", "draft.toml", edited).json["dirty"]
    assert b'mass = "123 kg"' in (studio.folder / "draft.toml").read_bytes()
    assert "draft.toml" not in Drafts(Folder(studio.folder)).names()


@pytest.mark.parametrize("theirs", [WHEEL + b"# theirs\n", None])
def test_a_file_that_changed_on_the_disk_is_overwritten_only_on_request(studio, theirs):
    path = studio.folder / "both.toml"
    mine = send(studio, "change", path.name, opened(studio, path.name, WHEEL), edits=HEAVIER).json
    path.write_bytes(theirs) if theirs else path.unlink()
    assert send(studio, "save", path.name, mine).status == 409
    assert (path.read_bytes() if path.exists() else None) == theirs
    state = opened(studio, path.name)
    assert (state["text"], state["saved"]) == (mine["text"], theirs and theirs.decode())
    assert send(studio, "save", path.name, state, base=state["conflict"]["digest"]).status == 200
    assert path.read_text() == mine["text"]


def test_a_new_file_does_not_replace_one_of_its_name(studio):
    (studio.folder / "taken.toml").write_bytes(WHEEL)
    assert send(studio, "save", "taken.toml", {"text": "x = 1", "base": None}).status == 409
    assert (studio.folder / "taken.toml").read_bytes() == WHEEL


def test_a_stored_draft_opens_with_its_broken_line_and_its_last_good_view(studio):
    shutil.copytree(STORED, studio.folder, dirs_exist_ok=True)
    state = opened(studio, "carrier.toml")
    assert state["text"].endswith('power = "300') and state["dirty"] and state["conflict"] is None
    assert state["broken"] and [problem["line"] for problem in state["problems"]] == [5]
    assert dict(state["figures"][0][1])["mass"] == "22000 kg"


@pytest.mark.parametrize(("text", "words"), [('{"format": 2}', "a newer Grouser"), ("[", "is damaged")])
def test_a_draft_that_cannot_be_read_is_not_passed_over(tmp_path, text, words):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    next(tmp_path.glob(".grouser/drafts/*")).write_text(text)
    with pytest.raises(InputError, match=words):
        Drafts(Folder(tmp_path)).read("carrier.toml")


def test_documents_and_what_they_name_lie_within_the_folder(studio, tmp_path):
    (tmp_path / "outside.toml").write_text(
        'kind = "suspension"\nextends = "fixed-wheel"\ndescription = "secret"'
    )
    name, state = str(tmp_path / "outside.toml"), {"text": "x = 1", "base": None}
    assert studio.get("/api/documents/open", path=name).status == 403
    assert {send(studio, action, name, state).status for action in ("change", "save", "copy", "settle")} == {
        403
    }
    robot = opened(studio, "naming.toml", (SHIPPED / "vehicles" / "robot.toml").read_bytes())
    edits = [{"path": ["track", "suspension", "component"], "value": name}]
    reply = send(studio, "change", "naming.toml", robot, edits=edits)
    assert "outside" in reply.json["problems"][0]["remedy"] and b"secret" not in reply.data


def test_odd_values_and_a_scratch_document_are_answered(studio):
    text = "when = 1979-05-27\n[hull]\nmass = nan\ncentre = [inf, 0, 0]"
    state = send(studio, "change", "scratch.toml", {"text": text, "base": None}, scratch=True).json
    assert state["data"]["hull"]["mass"] == "nan" and state["problems"]
    assert studio.get("/api/documents/open", path="scratch.toml").status == 404
