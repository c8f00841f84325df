import asyncio
import contextlib
import os
import time
from pathlib import Path

import psutil
import pytest
from studios import serving

from grouser import InputError
from grouser.files.confinement import confined
from grouser.studio.jobs.jobs import JobPool


@pytest.fixture(autouse=True)
def _find_the_jobs(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)


def with_jobs(work):
    async def main():
        jobs = JobPool()
        try:
            return await asyncio.wait_for(work(jobs), 120)
        finally:
            await jobs.close()

    return asyncio.run(main())


def have_ended(numbers):
    def is_running(number):
        with contextlib.suppress(psutil.NoSuchProcess):
            return psutil.Process(number).status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + 60  # Only a failure waits this long.
    while any(map(is_running, numbers)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not any(map(is_running, numbers))


def test_messages_go_both_ways_to_the_process_that_was_kept_ready(monkeypatch):
    monkeypatch.delenv("GROUSER_STUDIO_SPARE")
    monkeypatch.setattr("grouser.studio.jobs.jobs._WARM_MODULES", ("studio_jobs",))

    async def work(jobs):
        jobs.warm()
        spare = await jobs._spare
        job = await jobs.start("studio_jobs:echo", greeting="größer")
        assert job is spare
        job.send(bytes(range(256)) * 4000)
        return [message async for message in job.messages()]

    greeting, echo, last = with_jobs(work)
    assert (greeting["text"], echo) == ("größer", bytes(range(256)) * 4000)
    assert last["type"] == "done" and last["result"] != os.getpid()


@pytest.mark.parametrize(
    ("how", "ending"),
    [
        (lambda job: job.cancel(), {"type": "cancelled"}),
        (lambda job: job.send({"type": "crash"}), {"type": "error", "crashed": True}),
    ],
    ids=["cancel", "crash"],
)
def test_a_job_that_ends_early_says_so_and_leaves_no_worker(how, ending):
    async def work(jobs):
        job = await jobs.start("studio_jobs:wait_with_a_worker")
        messages = job.messages()
        started = await anext(messages)
        how(job)
        last = await anext(messages)
        await job.ended
        return started["processes"], last

    processes, last = with_jobs(work)
    assert ending.items() <= last.items() and have_ended(processes)


def test_a_fault_is_reported():
    with pytest.raises(InputError, match="Grouser failed: ZeroDivisionError"):
        with_jobs(lambda jobs: jobs.call("studio_jobs:fail"))


def test_a_job_is_confined_and_imports_nothing_from_the_folder(tmp_path, monkeypatch):
    folder = tmp_path / "inner"
    folder.mkdir()
    for name in ("outer.txt", "inner/own.txt", "inner/queue.py"):
        (tmp_path / name).write_text("raise SystemExit")
    monkeypatch.chdir(folder)
    with confined(folder, []):
        assert with_jobs(lambda jobs: jobs.call("studio_jobs:read", name="own.txt")) == "raise SystemExit"
        with pytest.raises(InputError, match="outside the studio's folder"):
            with_jobs(lambda jobs: jobs.call("studio_jobs:read", name="../outer.txt"))


def test_a_job_at_work_ends_with_its_workers_when_the_server_is_gone():
    async def work(jobs):
        job = await jobs.start("studio_jobs:wait_with_a_worker")
        started = await anext(job.messages())
        job._outward.transport.abort()  # The system closes the pipe of a server that is killed.
        await asyncio.sleep(0)
        return have_ended(started["processes"])  # This blocks the loop, so the pool cannot end them itself.

    assert with_jobs(work)


def test_a_job_with_a_last_order_obeys_it_when_the_server_is_gone(tmp_path):
    async def work(jobs):
        job = await jobs.start("studio_jobs:wind_up", name=str(tmp_path / "last"))
        started = await anext(job.messages())
        job._process._transport.get_pipe_transport(1).close()
        job._outward.transport.abort()
        await asyncio.sleep(0)
        return have_ended(started["processes"])

    assert with_jobs(work) and (tmp_path / "last").read_text() == "finish"


def test_no_process_outlives_a_killed_server(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with serving(tmp_path) as studio, studio.socket("/api/maps/survey"):
        server, deadline = psutil.Process(studio.process.pid), time.monotonic() + 60
        while not (children := server.children()) and time.monotonic() < deadline:
            time.sleep(0.05)
        server.kill()
        assert children and have_ended([child.pid for child in children])
