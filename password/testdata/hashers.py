"""As oracle.py, with Django, passlib, bcrypt and argon2-cffi.

"package" names who answers. To write, "method" is its name for a scheme and
"costs" are its settings for that.
"""

import json
import sys
from importlib import import_module
from typing import Any

# Imported by name because most of them have no type annotations.
argon2 = import_module("argon2")
bcrypt = import_module("bcrypt")
django = import_module("django.contrib.auth.hashers")
passlib = import_module("passlib.registry")

DJANGO_HASHERS = ["PBKDF2", "PBKDF2SHA1", "Scrypt", "Argon2", "BCrypt", "BCryptSHA256", "MD5"]
PASSLIB_SCHEMES = ["bcrypt", "argon2", "pbkdf2_sha1", "pbkdf2_sha256", "pbkdf2_sha512", "scrypt"]


def write(package: str, scheme: str, costs: dict[str, Any], password: str) -> str:
    if package == "passlib":
        return str(passlib.get_crypt_handler(scheme).using(**costs).hash(password))
    hasher = type(django.get_hasher(scheme))()
    vars(hasher).update(costs)
    return str(django.make_password(password, hasher=hasher))


def check(package: str, stored: str, password: str) -> bool:
    if package == "django":
        return bool(django.check_password(password, stored))
    if package == "bcrypt":
        return bool(bcrypt.checkpw(password.encode(), stored.encode()))
    if package == "argon2":
        try:
            return bool(argon2.PasswordHasher().verify(stored, password))
        except argon2.exceptions.VerifyMismatchError:
            return False
    context = import_module("passlib.context").CryptContext(PASSLIB_SCHEMES)
    return bool(context.verify(password, stored))


def main() -> None:
    import_module("django.conf").settings.configure(
        PASSWORD_HASHERS=[f"{django.__name__}.{name}PasswordHasher" for name in DJANGO_HASHERS]
    )
    for line in sys.stdin:
        request = json.loads(line)
        package, password = request.get("package"), request["password"]
        request["ok"] = request["outdated"] = False
        if request.get("method"):
            request["hash"] = write(package, request["method"], request.get("costs", {}), password)
        elif package:
            request["ok"] = check(package, request["hash"], password)
            if package == "django":
                hasher = django.identify_hasher(request["hash"])
                request["outdated"] = hasher.must_update(request["hash"])
        print(json.dumps(request))


if __name__ == "__main__":
    main()
