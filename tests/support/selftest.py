import subprocess


def selftest(penstock, folder, *arguments):
    """The exit code, and the report or else the error."""
    result = subprocess.run([penstock, "selftest", *arguments], capture_output=True, text=True, cwd=folder, check=False)
    report = folder / "penstock-selftest.txt"
    return result.returncode, report.read_text() if report.exists() else result.stderr
