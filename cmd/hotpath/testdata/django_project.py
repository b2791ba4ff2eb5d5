"""Runs startproject in the folder argv[1], adds the superuser ada, and serves it unchanged."""

import logging
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from werkzeug.serving import make_server

folder = Path(sys.argv[1])
subprocess.run([sys.executable, "-m", "django", "startproject", "stock", folder], check=True)
sys.path.insert(0, str(folder))
os.environ["DJANGO_SETTINGS_MODULE"] = "stock.settings"
application = import_module("stock.wsgi").application
import_module("django.core.management").call_command("migrate", verbosity=0)

# The hash has an old cost, so that the first login upgrades it.
hasher = import_module("django.contrib.auth.hashers").PBKDF2PasswordHasher()
old_hash = hasher.encode("pässword", "salt", 1000)
import_module("django.contrib.auth.models").User.objects.create(
    id=7, username="ada", password=old_hash, is_staff=True, is_superuser=True
)
(folder / "secret").write_text(import_module("stock.settings").SECRET_KEY)

logging.disable(logging.WARNING)
server = make_server("127.0.0.1", 0, application, threaded=True)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
