"""A Flask-SQLAlchemy application that registers and logs in users, on the database in argv[1]."""

import sys

from flask import Flask, request
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy import String, select
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
from werkzeug.security import check_password_hash, generate_password_hash
from werkzeug.serving import make_server

OLD_METHOD = "pbkdf2:sha256:1000"


class Base(DeclarativeBase):
    pass


class User(Base):
    __tablename__ = "user"
    id: Mapped[int] = mapped_column(primary_key=True)
    username: Mapped[str] = mapped_column(String(80), unique=True)
    password_hash: Mapped[str] = mapped_column(String(int(sys.argv[2])))
    is_active: Mapped[bool] = mapped_column(default=True)


app = Flask(__name__)
app.config["SQLALCHEMY_DATABASE_URI"] = sys.argv[1]
db = SQLAlchemy(app, model_class=Base)


def named_user() -> User | None:
    return db.session.scalar(select(User).filter_by(username=request.form["username"]))


@app.post("/register")
def register() -> dict[str, str]:
    user = named_user() or User(username=request.form["username"])
    user.password_hash = generate_password_hash(request.form["password"], OLD_METHOD)
    db.session.add(user)
    db.session.commit()
    return {}


@app.post("/login")
def login() -> tuple[dict[str, str], int]:
    user = named_user()
    right = user and check_password_hash(user.password_hash, request.form["password"])
    return {}, 200 if right else 401


with app.app_context():
    db.create_all()
server = make_server("127.0.0.1", 0, app)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
