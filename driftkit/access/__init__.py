"""What may be requested, how fast, and with which credentials."""

from driftkit.access.clock import Clock
from driftkit.access.credentials import Credentials
from driftkit.access.errors import LoginFailed, SecretUnavailable
from driftkit.access.pacing import Pacer, SharedLimits
from driftkit.access.permit import Permit, origin_of, shown, web_origins
from driftkit.access.robots import Robots
from driftkit.access.sessions import SAVED_SESSION, StorageState, read_session
from driftkit.access.vault import MASTER_KEY, Vault, new_key

__all__ = [
    "MASTER_KEY",
    "SAVED_SESSION",
    "Clock",
    "Credentials",
    "LoginFailed",
    "Pacer",
    "Permit",
    "Robots",
    "SecretUnavailable",
    "SharedLimits",
    "StorageState",
    "Vault",
    "new_key",
    "origin_of",
    "read_session",
    "shown",
    "web_origins",
]
