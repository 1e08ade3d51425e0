"""all-cpu.py LOG COMMAND: runs a shell command, and appends to LOG the milliseconds of CPU of all that it started.

This process adopts whatever the command leaves running, and waits for that too. Only Linux can do so.
"""
import ctypes
import os
import sys

PR_SET_CHILD_SUBREAPER = 36

log, command = sys.argv[1:]
if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
    sys.exit("Cannot adopt the command's background work")
os.posix_spawn("/bin/sh", ["sh", "-c", command], os.environ)
seconds = 0
try:
    while True:
        _, _, usage = os.wait3(0)
        seconds += usage.ru_utime + usage.ru_stime
except ChildProcessError:
    with open(log, "a") as file:
        print(seconds * 1000, file=file)
