"""Rules that hold for every test."""

import asyncio
import functools
import inspect
import os

import pytest

# Before numpy loads. Tests run side by side, and BLAS threads that compete for a core take ten times as long.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")


def pytest_asyncio_loop_factories():
    return {"selector": asyncio.SelectorEventLoop}  # as the station runs: ZeroMQ needs it on Windows


def pytest_collection_modifyitems(items):
    for item in items:
        if inspect.iscoroutinefunction(getattr(item, "obj", None)):
            item.obj = _failing_on_leaked_tasks(item.obj)


def _failing_on_leaked_tasks(test):
    @functools.wraps(test)
    async def checked(*args, **kwargs):
        before = asyncio.all_tasks()  # the fixtures' own
        await test(*args, **kwargs)
        leaked = asyncio.all_tasks() - before
        assert not leaked, f"the test left tasks running: {leaked}"

    return checked


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _forbid_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _forbid_skip_in_ci((yield))


def _forbid_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") == "true":
        reason = str(report.longrepr[-1] if isinstance(report.longrepr, tuple) else report.longrepr)
        if "CUDA" not in reason and "GPU" not in reason:
            report.outcome = "failed"
            report.longrepr = f"in CI a test may be skipped only for want of a GPU, not for: {reason}"
    return report


@pytest.fixture(autouse=True)
def _private_data_folder(tmp_path_factory, monkeypatch):
    """No test can reach the records of whoever runs it."""
    monkeypatch.setenv("STATION_DATA", str(tmp_path_factory.getbasetemp() / "default-data"))
