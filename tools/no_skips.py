"""A pytest plugin under which a skipped test fails the run: it checked nothing."""

import pytest


def pytest_sessionfinish(session: pytest.Session) -> None:
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and (skipped := reporter.stats.get("skipped")):
        names = ", ".join(report.nodeid for report in skipped)
        reporter.write_line(f"\nA skipped test counts as a failure: {names}", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
