"""Watching real processes. The one time limit only turns a hang into a failure."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil

PATIENCE_SECONDS = 60
CLASSIFY = ("-m", "tracelens", "classify")


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.003)
    return outcome


class Running:
    """Python in a process group of its own, as a shell starts a job, with a pipe for standard input."""

    def __init__(self, arguments, folder, **options):
        # Files, as a pipe would stay open for as long as any orphan lives.
        self._outputs = [tempfile.TemporaryFile("w+") for _ in range(2)]  # noqa: SIM115 (closed on exit)
        self.process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=self._outputs[0],
            stderr=self._outputs[1],
            start_new_session=True,
            # A test run in the background would pass on that Ctrl-C is ignored.
            **{"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)} | options,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.members():
            self.signal_group(signal.SIGKILL)
        self.close_input()
        self.process.wait()
        for output in self._outputs:
            output.close()

    def members(self):
        """The live processes of the group, orphans included."""
        found = []
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                if os.getpgid(pid) == self.process.pid:
                    found += [psutil.Process(pid)] * (psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
        return found

    def workers(self):
        found = []
        for member in self.members():
            with suppress(psutil.Error):
                found += [member] * ("LokyProcess" in " ".join(member.cmdline()))
        return found

    def has_ended(self):
        return self.process.poll() is not None

    def signal_group(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def feed(self, data):
        with suppress(BrokenPipeError):
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def close_input(self):
        with suppress(BrokenPipeError):
            self.process.stdin.close()

    def finish(self):
        """Wait for the process, and then for all that it started."""
        status = self.process.wait(PATIENCE_SECONDS)
        wait_until(lambda: not self.members(), "no worker is left")
        for output in self._outputs:
            output.seek(0)
        stdout, stderr = (output.read() for output in self._outputs)
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(self.process.args, status, stdout, stderr)
