"""For each line "CALLS THREADS FUNCTION COST...", prints the nanoseconds that the calls take."""

import hashlib
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

PASSWORD, SALT, MAX_MEMORY = b"correct horse", b"0123456789abcdef", 1 << 30
sodium = import_module("nacl.bindings")


def derive(function: str, costs: list[int]) -> None:
    if function == "scrypt":
        n, r, p = costs
        hashlib.scrypt(PASSWORD, salt=SALT, n=n, r=r, p=p, maxmem=MAX_MEMORY)
    elif function == "libsodium":
        sodium.crypto_pwhash_scryptsalsa208sha256_ll(PASSWORD, SALT, *costs, maxmem=MAX_MEMORY)
    else:
        hashlib.pbkdf2_hmac(function, PASSWORD, SALT, *costs)


def main() -> None:
    # Both libraries release the GIL, so threads use every core.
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
