"""For each line "ITERATIONS CALLS THREADS", prints the nanoseconds werkzeug takes to check."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

from werkzeug.security import check_password_hash


def check(iterations: int, calls: int) -> None:
    stored = f"pbkdf2:sha256:{iterations}$0123456789abcdef${'0' * 64}"
    for _ in range(calls):
        check_password_hash(stored, "correct horse")


def main() -> None:
    # hashlib releases the GIL, so threads use every core.
    with ThreadPoolExecutor(max_workers=64) as pool:
        for line in sys.stdin:
            iterations, calls, threads = map(int, line.split())
            start = time.perf_counter_ns()
            if threads == 1:
                check(iterations, calls)
            else:
                list(pool.map(check, [iterations] * threads, [calls] * threads))
            print(time.perf_counter_ns() - start, flush=True)


if __name__ == "__main__":
    main()
