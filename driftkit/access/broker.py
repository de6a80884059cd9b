"""Asking a command, such as a password manager's, for a secret."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from driftkit.access.errors import SecretUnavailable

# Long enough for a person to touch a security key.
TIMEOUT_SECONDS = 120


def run_broker(name: str, command: Sequence[str], root: Path, environ: Mapping[str, str]) -> str:
    """What the command prints. It runs without a shell, and nothing that it prints goes into a message."""
    try:
        done = subprocess.run(
            command, cwd=root, env=environ, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT_SECONDS
        )
        printed = done.stdout.decode().rstrip("\r\n")
    except OSError as error:
        raise SecretUnavailable(f"broker {name} can't start {command[0]}: {error.strerror}.") from None
    except subprocess.TimeoutExpired:
        raise SecretUnavailable(f"broker {name} gave no answer in {TIMEOUT_SECONDS} s.") from None
    except UnicodeDecodeError:
        raise SecretUnavailable(f"broker {name} printed something that is not UTF-8 text.") from None
    if done.returncode or not printed:
        what = f"exited with code {done.returncode}" if done.returncode else "printed nothing"
        raise SecretUnavailable(f"broker {name} {what}. Run it yourself to see why; its output may hold secrets.")
    return printed


def pick(name: str, printed: str, key: str | None) -> str:
    if key is None:
        return printed
    try:
        value = json.loads(printed)[key]
    except (ValueError, KeyError, TypeError):
        value = None
    if not isinstance(value, str | int):
        raise SecretUnavailable(f"broker {name} didn't print a JSON object with text under the key {key}.")
    return str(value)
