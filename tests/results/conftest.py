import pytest
import tomli_w
from browser import chromium
from vehicles import plain

import grouser


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def name():
    return "=1+1</title></script><script>document.title=1</script><img src=x>"


@pytest.fixture(scope="session")
def filmed(tmp_path_factory, name):
    """A turn on sand, with a replay."""
    folder = tmp_path_factory.mktemp("filmed")
    (folder / "v.toml").write_text(tomli_w.dumps(plain(name=name)))
    options = {"speed": 3, "duration": 2, "soil": "dry-sand", "replay": True, "out": folder / "sand"}
    return grouser.run(folder / "v.toml", "steer", **options)


@pytest.fixture(scope="session")
def wheeled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheeled") / "wheel"
    return grouser.run("wheel", "straight", speed=2, duration=1, grade=0.2, out=folder)
