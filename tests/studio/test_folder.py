"""What a page may do with the folder's files, and that it reaches no others."""

import json

import psutil
import pytest

from grouser import InputError
from grouser.files import library, limits
from grouser.studio.server.folder import Conflict, Folder
from grouser.studio.server.pages import WEB


@pytest.fixture(scope="module")
def outside(studio, tmp_path_factory):
    """A folder beside the studio's, to which links lead from within."""
    other = tmp_path_factory.mktemp("outside")
    (other / "private.toml").write_text("[hull]\n")
    (studio.folder / "door").symlink_to(other)
    (studio.folder / "link.toml").symlink_to(other / "private.toml")
    (studio.folder / "dangling.toml").symlink_to(other / "new.toml")
    (studio.folder / "circle").symlink_to("circle")
    (studio.folder / "own.toml").write_text("[hull]\n")
    return other


WAYS_OUT = ["../NAME/private.toml", "WHOLE/private.toml", "door/private.toml", "link.toml", "dangling.toml"]


@pytest.mark.parametrize("way", [*WAYS_OUT, "door/new/new.toml", "circle/../link.toml", "C:/private.toml"])
def test_no_path_leads_outside(studio, outside, way):
    path = way.replace("NAME", outside.name).replace("WHOLE", str(outside))
    replies = [
        studio.get(f"/files/{path}"),
        studio.get(f"/shown/0/{path}"),
        studio.get("/api/files/free-name", path=path),
        studio.post("/api/files/copy-sample", source="robot", path=path),
        studio.post("/api/files/delete", path=path),
        studio.post("/api/files/plan-upload", into=path, sizes={"a.csv": 1}),
        studio.request("POST", f"/api/files/upload?path={path}", b"1"),
    ]
    for operation in ("duplicate", "rename", "new-scenario"):
        replies.append(studio.post(f"/api/files/{operation}", source=path, path="copy.toml"))
        replies.append(studio.post(f"/api/files/{operation}", source="own.toml", path=path))
    assert [reply.status for reply in replies] == [403] * len(replies)
    assert [(file.name, file.read_text()) for file in outside.iterdir()] == [("private.toml", "[hull]\n")]


def test_the_listing_follows_no_link_outside(studio, outside):
    paths = [file["path"] for file in studio.get("/api/files").json["files"]]
    assert "own.toml" in paths and not {"link.toml", "door/private.toml", "dangling.toml"} & set(paths)


def test_every_shipped_vehicle_has_its_picture():
    """`python docs/make_sample_pictures.py` draws them."""
    pictures = {file.stem for file in WEB.glob("frame/samples/*.svg")}
    assert pictures == {file.stem for file in library.SHIPPED.glob("vehicles/*.toml")}


def test_the_pages_own_files_are_all_that_is_served_of_the_package(studio):
    for path in ("../app.py", "%2e%2e/app.py", "..%2fapp.py"):
        assert studio.get(f"/studio/web/{path}").status == 404


@pytest.mark.parametrize(
    "name",
    ["plugin.py", ".grouser/plugin.py", ".grouser/page.html", "page.html", ".git/a.toml", "a%00.toml", ""],
)
def test_a_page_writes_only_data(studio, name):
    assert studio.request("POST", f"/api/files/upload?path={name}", b"1").status in (400, 409)
    assert not (studio.folder / name).is_file()


def test_files_are_made_renamed_and_deleted_without_replacing_any(studio):
    robot = library.find("vehicles", "robot").read_bytes()
    assert studio.post("/api/files/copy-sample", source="robot", path="fleet/a.toml").status == 200
    free = studio.get("/api/files/free-name", path="fleet/a.toml").json["path"]
    assert studio.post("/api/files/duplicate", source="fleet/a.toml", path=free).json == {
        "path": "fleet/a-2.toml"
    }
    for operation, source in (("copy-sample", "tank"), ("duplicate", free), ("rename", free)):
        assert studio.post(f"/api/files/{operation}", source=source, path="fleet/a.toml").status == 409
    studio.post("/api/files/rename", source=free, path="fleet/b.toml")
    studio.post("/api/files/new-scenario", source="fleet/b.toml", path="trials/s.toml")
    assert 'vehicle = "../fleet/b.toml"' in (studio.folder / "trials/s.toml").read_text()
    studio.post("/api/files/delete", path="fleet/a.toml")
    assert (studio.folder / ".grouser/trash/a.toml").read_bytes() == robot
    (studio.folder / "fleet/slip.toml").write_text("[hull]\nmass = 9 t\n")
    kinds = {
        file["path"]: file["kind"] for file in studio.get("/api/files").json["files"] if "/" in file["path"]
    }
    assert kinds == {"fleet/b.toml": "vehicle", "fleet/slip.toml": "vehicle", "trials/s.toml": "scenario"}


def test_a_save_needs_the_digest_of_what_is_on_the_disk(tmp_path):
    folder, file = Folder(tmp_path), tmp_path / "a.toml"
    first = folder.save("a.toml", b"first", None)
    file.chmod(0o640)
    file.write_bytes(b"another program's")
    for expected in (first, None):
        with pytest.raises(Conflict) as conflict:
            folder.save("a.toml", b"second", expected)
    assert file.read_bytes() == b"another program's"
    file.chmod(0o440)
    with pytest.raises(InputError, match="is read-only"):
        folder.save("a.toml", b"second", conflict.value.digest)
    file.chmod(0o640)
    second = folder.save("a.toml", b"second", conflict.value.digest)
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"second", 0o640)
    assert list(tmp_path.iterdir()) == [file]
    file.unlink()
    with pytest.raises(Conflict, match="deleted"):
        folder.save("a.toml", b"third", second)


def test_uploaded_files_stay_together_and_replace_nothing(studio):
    sizes = {"dem.asc": 3, "dem.prj": 3, "setup.py": 3}
    places = studio.post("/api/files/plan-upload", into="maps", sizes=sizes).json["places"]
    assert places == {"dem.asc": "maps/dem.asc", "dem.prj": "maps/dem.prj"}
    statuses = [
        studio.request("POST", "/api/files/upload?path=maps/dem.asc", data).status
        for data in (b"one", b"two")
    ]
    assert statuses == [200, 409] and (studio.folder / "maps/dem.asc").read_bytes() == b"one"
    places = studio.post("/api/files/plan-upload", into="maps", sizes=sizes).json["places"]
    assert places == {"dem.asc": "maps/upload/dem.asc", "dem.prj": "maps/upload/dem.prj"}


def test_uploads_keep_to_their_limits(studio):
    size, many = (
        limits.STUDIO_UPLOAD_BYTES + 1,
        {f"{n}.stl": 1 for n in range(limits.STUDIO_UPLOAD_FILES + 1)},
    )
    for reply, limit in (
        (studio.post("/api/files/plan-upload", into="", sizes={"a.tif": size}), "500 MB"),
        (studio.post("/api/files/plan-upload", into="", sizes=many), "1,000"),
        (
            studio.request(
                "POST", "/api/files/upload?path=a.tif", None, studio.credentials | {"Content-Length": size}
            ),
            "500 MB",
        ),
    ):
        assert reply.status == 413 and limit in reply.json["error"]


def test_the_pass_of_a_page_opens_only_its_own_folder(studio, outside):
    run = studio.folder / "runs/one"
    run.mkdir(parents=True)
    (run / "summary.json").write_text(json.dumps({"grouser": "1", "status": "ok", "trial": "steer"}))
    assert [entry["path"] for entry in studio.get("/api/files").json["runs"]] == ["runs/one"]
    shown = studio.get("/files/runs/one/report.html").headers["location"]
    reply = studio.request("GET", shown.replace("report.html", "summary.json"), headers={})
    assert reply.status == 200 and reply.headers["content-security-policy"].startswith(
        "sandbox allow-scripts"
    )
    for other in (
        shown.replace("report.html", "../../own.toml"),
        shown.replace("runs/one/report.html", "own.toml"),
    ):
        assert studio.request("GET", other, headers={}).status == 403
    assert studio.request("GET", shown.replace("report.html", ".."), headers={}).status == 404


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs a limit on the size of files")
def test_a_full_disk_spoils_no_file_and_is_explained(studio):
    file, server = studio.folder / "whole.toml", psutil.Process(studio.process.pid)
    file.write_text("[hull]\n")
    usual, base = server.rlimit(psutil.RLIMIT_FSIZE), Folder(studio.folder).digest(file.name)
    server.rlimit(psutil.RLIMIT_FSIZE, (100, usual[1]))
    try:
        replies = {
            "whole.toml": studio.post("/api/documents/save", path=file.name, text="#" * 200, base=base),
            "full.csv": studio.request("POST", "/api/files/upload?path=full.csv", bytes(200)),
            "full.toml": studio.post("/api/files/copy-sample", source="robot", path="full.toml"),
        }
    finally:
        server.rlimit(psutil.RLIMIT_FSIZE, usual)
    for name, reply in replies.items():
        assert reply.json["error"].startswith(name) and "free some space" in reply.json["error"]
    assert file.read_text() == "[hull]\n"
    assert not [*studio.folder.glob("full.*"), *studio.folder.glob("**/.partial*")]
