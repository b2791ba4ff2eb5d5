"""Logs users in with the framework in its first argument, and writes their Cookie headers to the
file in its second. Then, for each line, prints the nanoseconds it takes to get all their IDs.

Only the framework's own code for that is timed. The requests exist already, and no view runs.
"""

import os
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

SECRET = "the secret"
USERS = [str(1000 + i) for i in range(500)]

Check = Callable[[str], str]


def flask_cookies() -> tuple[list[str], Check]:
    flask, flask_login = import_module("flask"), import_module("flask_login")
    app = flask.Flask(__name__)
    app.secret_key = SECRET
    flask_login.LoginManager(app)
    interface, headers = app.session_interface, []
    for user_id in USERS:
        with app.test_request_context(headers={"User-Agent": os.urandom(8).hex()}):
            import_module("flask_wtf.csrf").generate_csrf()
            flask_login.login_user(SimpleNamespace(get_id=user_id.strip, is_active=True))
            cookie = interface.get_signing_serializer(app).dumps(dict(flask.session))
            headers.append(f"session={cookie}")

    parse_cookie, request = import_module("werkzeug.http").parse_cookie, SimpleNamespace()

    def check(header: str) -> str:
        request.cookies = parse_cookie(header)
        return str(interface.open_session(app, request)["_user_id"])

    return headers, check


class Backend:
    """Keeps the users in memory, as the Go side does."""

    users: dict[int, object] = {}

    def get_user(self, user_id: int) -> object:
        return self.users[user_id]


def django_cookies() -> tuple[list[str], Check]:
    # Putting Backend under the default name keeps the cookie the size that it usually is.
    import_module("django.conf").settings.configure(
        SECRET_KEY=SECRET, INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"]
    )
    import_module("django").setup()
    backends: Any = import_module("django.contrib.auth.backends")
    backends.ModelBackend = Backend
    auth, headers = import_module("django.contrib.auth"), []
    store = import_module("django.contrib.sessions.backends.signed_cookies").SessionStore
    for user_id in USERS:
        password = f"pbkdf2_sha256$1000000${user_id:0>22}${'0' * 43}="
        user = auth.get_user_model()(pk=int(user_id), password=password)
        user.save = lambda **_: None
        Backend.users[user.pk] = user
        request = SimpleNamespace(session=store(), META={})
        auth.login(request, user)
        request.session.save()
        csrf_secret = request.META["CSRF_COOKIE"]
        headers.append(f"csrftoken={csrf_secret}; sessionid={request.session.session_key}")

    parse_cookie = import_module("django.http").parse_cookie

    def check(header: str) -> str:
        request.session = store(parse_cookie(header)["sessionid"])
        return str(auth.get_user(request).pk)

    return headers, check


def main() -> None:
    headers, check = {"flask": flask_cookies, "django": django_cookies}[sys.argv[1]]()
    Path(sys.argv[2]).write_text("\n".join(headers))
    for _ in sys.stdin:
        start = time.perf_counter_ns()
        found = [check(header) for header in headers]
        elapsed = time.perf_counter_ns() - start
        if found != USERS:
            sys.exit("a login was not recognised")
        print(elapsed, flush=True)


if __name__ == "__main__":
    main()
