"""OAuth 2 access tokens (RFC 6749), by the refresh-token or client-credentials grant."""

import asyncio
import base64
import hashlib
import json
import math
import re
from typing import Any
from urllib.parse import quote_plus, urlencode

from driftkit.access import LoginFailed, SecretUnavailable
from driftkit.fetch.client import Client
from driftkit.fetch.errors import answered
from driftkit.fetch.request import FORM, Request
from driftkit.spec.auth import OAuth2

# Renewing early leaves time for requests that are still waiting for their turn.
USABLE_SHARE_OF_LIFETIME = 0.8


class Tokens:
    def __init__(self, settings: OAuth2, client: Client) -> None:
        self._settings = settings
        self._client = client
        self._renew_at = math.inf

    @property
    def due(self) -> bool:
        return self._client.clock.monotonic() >= self._renew_at

    async def refresh(self) -> None:
        credentials, source = self._client.credentials, self._client.permit.source
        request, stored_as, sent = await asyncio.to_thread(self._request)
        reply = await self._client.send(request)
        answer = _json_object(reply.body)
        if reply.status != 200 or not isinstance(answer.get("access_token"), str):
            # Only the code: its description is the server's own text, and may quote the token.
            code = re.fullmatch(r"[a-z_]{1,40}", str(answer.get("error", "")))
            raise LoginFailed(
                f"{request.url} {answered(reply.status)} with no access token{f' ({code[0]})' if code else ''}. "
                f"It was not tried again. Check the client and refresh token of {source}."
            )
        credentials.set_header("Authorization", answer["access_token"], "Bearer ")
        lifetime = str(answer.get("expires_in", ""))
        seconds = float(lifetime) if re.fullmatch(r"[1-9][0-9]*(\.[0-9]+)?", lifetime) else math.inf
        self._renew_at = self._client.clock.monotonic() + seconds * USABLE_SHARE_OF_LIFETIME
        rotated = answer.get("refresh_token")
        if stored_as and isinstance(rotated, str) and rotated != sent:
            credentials.hide(rotated)
            await asyncio.to_thread(credentials.vault.set, stored_as, rotated)

    def _request(self) -> tuple[Request, str | None, str | None]:
        """With the refresh token that it sends, and the name under which a rotated one is kept."""
        settings, credentials = self._settings, self._client.credentials
        form, stored_as = {"grant_type": "client_credentials"}, None
        if settings.refresh_token:
            given = credentials.look_up(settings.refresh_token)
            # Named after the token that the user gave, so that giving a new one starts afresh.
            stored_as = f"oauth2:{hashlib.sha256(given.encode()).hexdigest()[:12]}"
            try:
                credentials.vault.prepare()
            except SecretUnavailable as error:
                raise SecretUnavailable(
                    f"the refresh token was not used, because a new one from the server couldn't be kept: {error}"
                ) from None
            form = {"grant_type": "refresh_token", "refresh_token": credentials.vault.get(stored_as) or given}
            credentials.hide(form["refresh_token"])
        if settings.scopes:
            form["scope"] = " ".join(settings.scopes)
        client_id = credentials.look_up(settings.client_id, secret=False)
        headers = {"Accept": "application/json"}
        if settings.client_secret and not settings.secret_in_body:
            pair = f"{quote_plus(client_id)}:{quote_plus(credentials.look_up(settings.client_secret))}"
            headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        else:
            form["client_id"] = client_id
            if settings.client_secret:
                form["client_secret"] = credentials.look_up(settings.client_secret)
        url = self._client.permit.resolve(settings.token_url)
        request = Request(url, "POST", urlencode(form).encode(), FORM, headers, login=True, anonymous=True)
        return request, stored_as, form.get("refresh_token")


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        answer = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    return answer if isinstance(answer, dict) else {}
