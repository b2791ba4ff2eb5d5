"""For each line "CALLS THREADS FUNCTION COST...", prints the nanoseconds that the calls take."""

import ctypes
import hashlib
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

PASSWORD, SALT, MAX_MEMORY = b"correct horse", b"0123456789abcdef", 1 << 30
sodium = import_module("nacl.bindings")
CRYPT_DATA_SIZE = 32768


def derive(function: str, costs: list[int]) -> None:
    if function == "scrypt":
        n, r, p = costs
        hashlib.scrypt(PASSWORD, salt=SALT, n=n, r=r, p=p, maxmem=MAX_MEMORY)
    elif function == "libsodium":
        sodium.crypto_pwhash_scryptsalsa208sha256_ll(PASSWORD, SALT, *costs, maxmem=MAX_MEMORY)
    elif function == "argon2id":
        kib, passes = costs
        algorithm = sodium.crypto_pwhash_ALG_ARGON2ID13
        sodium.crypto_pwhash_alg(32, PASSWORD, SALT, passes, kib << 10, algorithm)
    elif function == "bcrypt":
        setting = b"$2b$%02d$" % costs[0] + b"." * 22
        scratch = ctypes.create_string_buffer(CRYPT_DATA_SIZE)
        ctypes.CDLL("libcrypt.so.1").crypt_r(PASSWORD, setting, scratch)
        if not scratch.value.startswith(setting):
            raise RuntimeError("this libcrypt has no bcrypt")
    else:
        hashlib.pbkdf2_hmac(function, PASSWORD, SALT, *costs)


def main() -> None:
    # Every call releases the GIL, so threads use every core.
    with ThreadPoolExecutor(max_workers=64) as pool:
        for line in sys.stdin:
            calls, threads, function, *costs = line.split()
            start = time.perf_counter_ns()
            for _ in range(int(calls)):
                arguments = [[int(cost) for cost in costs]] * int(threads)
                list(pool.map(derive, [function] * int(threads), arguments))
            print(time.perf_counter_ns() - start, flush=True)


if __name__ == "__main__":
    main()
