"""Why a source could not log in. No message holds a secret."""

from driftkit.errors import RunFailed


class LoginFailed(RunFailed):
    pass


class SecretUnavailable(LoginFailed):
    pass
