import json

import pytest

pytestmark = pytest.mark.usefixtures("no_real_agents")


def examine(host, *agents):
    done = host.cli("doctor", "--json", *agents)
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1)
    return report["ok"], {check["name"]: check for check in report["checks"]}


def test_each_agent_is_started_and_one_that_is_not_the_default_may_be_missing(host):
    ok, checks = examine(host)
    assert ok
    assert checks["plain"]["agent"]["name"] == "scripted"
    assert checks["demo"]["agent"]["startMs"] > 0
    assert [checks[name]["level"] for name in ("git", "host", "node", "gemini")] == ["ok", "ok", "warning", "warning"]
    assert json.loads(host.cli("list", "--all", "--json").stdout)["threads"] == []


@pytest.mark.processes
def test_the_report_names_the_paths_and_the_agents_version_and_start_time(host):
    done = host.cli("doctor", "plain")
    assert done.returncode == 0
    for part in (str(host.home / "config.toml"), f"pid {host.pid()}", "scripted 0, started in", "the default"):
        assert part in done.stdout


@pytest.mark.parametrize(("agent", "cause"), [("gemini", "Node"), ("nobody", "no such agent"), ("dies", "out of luck")])
def test_a_named_agent_that_does_not_work_is_an_error_with_its_cause(host, agent, cause):
    host.configure('[agents.dies]\ncommand = ["/bin/sh", "-c", "echo out of luck >&2; exit 3"]')
    ok, checks = examine(host, agent)
    assert (ok, checks[agent]["level"]) == (False, "error")
    assert cause in checks[agent]["text"]


def test_a_broken_config_is_named_with_its_key(host):
    host.configure('[permissions]\ndefault = "perhaps"')
    ok, checks = examine(host)
    assert not ok
    assert "config.toml" in checks["config"]["text"]
    assert "permissions.default" in checks["config"]["text"]


def test_a_host_that_cannot_start_is_an_error_and_the_rest_is_still_checked(host):
    (blocker := host.root / "file").touch()
    host.env["THREADHOST_HOME"] = str(blocker / "home")
    ok, checks = examine(host)
    assert (ok, checks["host"]["level"], checks["git"]["level"]) == (False, "error", "ok")
