"""Runs `paraph`."""

import shlex
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path


class CommandError(Exception):
    """Holds the last line that `paraph` wrote to standard error."""


@dataclass(frozen=True)
class Program:
    path: Path
    backend_flags: list[str]

    def run(self, *words: str) -> str:
        """Returns standard output, and passes the progress on."""
        print(f"$ paraph {shlex.join(words)}", file=sys.stderr, flush=True)
        last_line = ""
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            # A signal must reach it only once, through us: a second one would end it unsaved.
            with subprocess.Popen(
                [str(self.path), *words],
                stdout=output,
                stderr=subprocess.PIPE,
                errors="replace",
                start_new_session=True,
            ) as process:
                assert process.stderr
                try:
                    for line in process.stderr:
                        last_line = line.strip()
                        print(f"  {last_line}", file=sys.stderr, flush=True)
                except BaseException:
                    process.send_signal(signal.SIGTERM)
                    process.communicate()
                    raise
            if process.returncode < 0:
                raise CommandError(f"paraph was ended by signal {-process.returncode}")
            if process.returncode > 0:
                raise CommandError(last_line)
            output.seek(0)
            return output.read()
