"""Running the command as a user does."""

import os
import subprocess
import sys


def fastbleu(*arguments, stdin=None, env=None, cwd=None):
    """A finished process, with its output as text. `stdin` is text or bytes."""
    done = subprocess.run(
        [sys.executable, "-m", "fastbleu", *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin or b"",
        capture_output=True,
        env=os.environ | (env or {}),
        cwd=cwd,
        check=False,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done
