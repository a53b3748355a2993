import contextlib
import gc
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from support.host import Host
from support.in_process_host import InProcessHost

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


def pytest_collection_finish():
    gc.freeze()  # the imported types are most of the heap, and each full collection would scan them


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A failure's report says what its host was doing, since the scratch folder is gone when someone reads it."""
    report = yield
    if call.when == "call" and report.failed and isinstance(host := item.funcargs.get("host"), Host):
        report.sections.append(("The host", host.describe()))
    return report


@pytest.fixture
def scratch():
    """A folder whose path is short enough for a socket's address."""
    with tempfile.TemporaryDirectory(prefix="th-", ignore_cleanup_errors=True) as root:
        yield Path(root).resolve()


@pytest.fixture
def in_process_host(scratch):
    with contextlib.closing(InProcessHost(scratch)) as host:
        yield host


@pytest.fixture
def process_host(scratch):
    with contextlib.closing(Host(scratch)) as host:
        yield host


@pytest.fixture
def host(request):
    """In this process, unless the test is marked ``processes``."""
    return request.getfixturevalue(
        "process_host" if request.node.get_closest_marker("processes") else "in_process_host"
    )


@pytest.fixture
def editor(host):
    return host.editor()
