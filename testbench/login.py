"""A form login with a CSRF token and sessions that expire."""

import secrets
import threading
from dataclasses import dataclass, field

from driftkit_testbench.render.frame import login_page
from driftkit_testbench.render.pen import Pen
from driftkit_testbench.web import Request, Response


@dataclass
class Login:
    """Set it as a site's `login` to put every page behind `/PORTAL/login`."""

    username: str = "bench"
    password: str = "correct-horse-bench"
    session_requests: int | None = None
    """A session expires after this many requests; counting them keeps tests free of clocks."""
    accepted: int = 0
    rejected: int = 0
    sessions: dict[str, int] = field(default_factory=dict)
    """Each live session's cookie, and how many requests it has made."""
    _tokens: set[str] = field(default_factory=set)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def expire(self) -> None:
        """End every session now."""
        self.sessions.clear()

    def open_session(self) -> str:
        """The value of a valid `PORTAL_session` cookie, as if someone had signed in by hand."""
        session = secrets.token_hex(16)
        self.sessions[session] = 0
        return session

    def intercept(self, request: Request, pen: Pen) -> Response | None:
        """The login's own answer, or None for a request that may pass."""
        home, cookie = f"/{pen.portal.name}", f"{pen.portal.name}_session"
        with self._lock:
            if request.path == f"{home}/login":
                return self._sign_in(request, pen, home, cookie) if request.method == "POST" else self._form(pen)
            session = request.cookies.get(cookie, "")
            if session in self.sessions and self.sessions[session] != self.session_requests:
                self.sessions[session] += 1
                return None
        if request.path == f"{home}/api":
            return Response('{"error": "not signed in"}', 401, "application/json")
        return Response(status=302, headers={"Location": f"{home}/login"})

    def _form(self, pen: Pen, problem: str = "") -> Response:
        token = secrets.token_hex(16)
        self._tokens.add(token)
        cookie = f"csrf={token}; Path=/{pen.portal.name}; HttpOnly"
        return Response(login_page(pen, token, problem), headers={"Set-Cookie": cookie})

    def _sign_in(self, request: Request, pen: Pen, home: str, cookie: str) -> Response:
        form = request.form
        token = form.get("csrf_token")
        if token not in self._tokens or token != request.cookies.get("csrf"):
            return Response("CSRF verification failed.", 403)
        self._tokens.remove(token)
        if (form.get("username"), form.get("password")) != (self.username, self.password):
            self.rejected += 1
            return self._form(pen, "Incorrect user name or password.")
        self.accepted += 1
        session = f"{cookie}={self.open_session()}; Path=/; HttpOnly"
        return Response(status=303, headers={"Location": home, "Set-Cookie": session})
