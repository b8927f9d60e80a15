"""Computes for argv[1] ms, sleeps for argv[2] ms, and prints its pid."""

import os
import sys
import time


def crunch(ms: int) -> int:
    end = time.thread_time() + ms / 1000
    total = 0
    while time.thread_time() < end:
        for i in range(5000):
            total += i * i
    return total


def doze(ms: int) -> None:
    time.sleep(ms / 1000)


crunch(int(sys.argv[1]))
doze(int(sys.argv[2]))
print(os.getpid())
