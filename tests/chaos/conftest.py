from collections import Counter


def pytest_terminal_summary(terminalreporter):
    """The faults of the runs that passed."""
    reports = terminalreporter.stats.get("passed", [])
    tallies = [tally for report in reports for name, tally in report.user_properties if name == "faults"]
    if total := sum(map(Counter, tallies), Counter()):
        kinds = ", ".join(f"{name} {count}" for name, count in sorted(total.items()))
        terminalreporter.write_line(f"{total.total()} faults in {len(tallies)} runs: {kinds}")
