import pytest

from support.browser import Site
from threadhost import build


@pytest.fixture
def site(host, scratch, monkeypatch):
    """The web client, on. A page of one line stands in for the built one, which `scripts/test web` drives."""
    (dist := scratch / "extensions/web/dist").mkdir(parents=True)
    (dist / "index.html").write_text("<script src=/app.js></script>")
    monkeypatch.setattr(build, "extensions", lambda: str(scratch / "extensions"))
    return Site(host)


@pytest.fixture
def phone(site):
    return site.pair()
