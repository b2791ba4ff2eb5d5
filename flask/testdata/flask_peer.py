"""A Flask app with Flask-Login and Flask-WTF. Each line of JSON is a request, with code to run."""

import json
import sys
import time
from importlib import import_module
from types import SimpleNamespace
from typing import Any

flask = import_module("flask")
flask_login = import_module("flask_login")
flask_wtf = import_module("flask_wtf.csrf")
werkzeug_test = import_module("werkzeug.test")

IMPORTS = """
import json
from datetime import UTC, datetime
from uuid import UUID
from flask import flash, get_flashed_messages, session
from flask_login import current_user, login_fresh, login_user, logout_user
from flask_wtf.csrf import generate_csrf
from itsdangerous import URLSafeTimedSerializer
from markupsafe import Markup
"""


def user(user_id: object) -> SimpleNamespace:
    return SimpleNamespace(get_id=lambda: user_id, is_active=True, is_authenticated=True)


def answer(request: dict[str, Any]) -> dict[str, Any]:
    app = flask.Flask(__name__)
    app.config.update({"SECRET_KEY": "the secret", **(request["settings"] or {})})
    flask_login.LoginManager(app).user_loader(user)
    flask_wtf.CSRFProtect(app)

    def view() -> str:
        *statements, expression = request["code"].split("\n")
        names = {"a": request["arguments"], "user": user}
        exec(IMPORTS + "\n".join(statements), names)
        return str(eval(expression, names))

    app.add_url_rule("/", view_func=view, methods=["GET", "POST"])
    environ = werkzeug_test.create_environ() | request["environ"]
    body, status, headers = werkzeug_test.run_wsgi_app(app, environ, buffered=True)
    return {
        "status": int(status[:3]),
        "body": b"".join(body).decode(),
        "cookies": headers.getlist("Set-Cookie"),
    }


def main() -> None:
    now, offset = time.time, 0
    time.time = lambda: now() + offset
    for line in sys.stdin:
        request = json.loads(line)
        offset = request["clock"]
        print(json.dumps(answer(request)), flush=True)


if __name__ == "__main__":
    main()
