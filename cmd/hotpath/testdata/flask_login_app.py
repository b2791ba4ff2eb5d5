"""A Flask-Login application on the SQLite file in argv[1], with the user ada."""

import logging
import os
import sqlite3
import sys
from contextlib import closing

from flask import Flask, redirect, request
from flask_login import (  # type: ignore[import-not-found]
    LoginManager,
    UserMixin,
    current_user,
    fresh_login_required,
    login_required,
    login_user,
)
from werkzeug.security import check_password_hash, generate_password_hash
from werkzeug.serving import make_server
from werkzeug.wrappers import Response

app = Flask(__name__)
app.secret_key = os.environ["SECRET_KEY"]
app.config["REMEMBER_COOKIE_NAME"] = "kept"
logins = LoginManager(app)
logins.session_protection = "strong"


def query(statement: str, *arguments: str) -> tuple[int, str, str] | None:
    with closing(sqlite3.connect(sys.argv[1])) as db, db:
        row: tuple[int, str, str] | None = db.execute(statement, arguments).fetchone()
        return row


class User(UserMixin):  # type: ignore[misc]
    def __init__(self, row: tuple[int, str, str]) -> None:
        self.id, self.name, self.password_hash = row


def load_user(user_id: str) -> User | None:
    row = query("SELECT * FROM user WHERE id = ?", user_id)
    return User(row) if row else None


def account() -> str:
    return f"<h1>Flask greets {current_user.name}</h1>"


logins.user_loader(load_user)
app.add_url_rule("/account", view_func=fresh_login_required(account))
app.add_url_rule("/name", "name", login_required(account))


@app.route("/python-login", methods=["GET", "POST"])
def login() -> str | Response:
    row = query("SELECT * FROM user WHERE username = ?", request.form.get("username", ""))
    if row and check_password_hash(row[2], request.form["password"]):
        login_user(User(row))
        return redirect("/account")
    return "<form method=post><input name=username><input name=password><button></button></form>"


query("CREATE TABLE user (id INTEGER PRIMARY KEY, username TEXT UNIQUE, password_hash TEXT)")
query(
    "INSERT INTO user VALUES (7, 'ada', ?)",
    generate_password_hash("pässword", "pbkdf2:sha256:1000"),
)
logging.disable(logging.WARNING)
server = make_server("127.0.0.1", 0, app, threaded=True)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
