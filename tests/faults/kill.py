"""Runs `vtg`, and kills it with SIGKILL just after its nth change to the files under a folder.

    python kill.py FOLDER N DELAY COMMAND...

Native code writes the records, checkpoints and weights unseen, so the DELAY, in seconds, lets
the kill land in those writes too.
"""

import contextlib
import gc
import itertools
import os
import signal
import sys
import threading

from vtg_tf.cli.main import main


@contextlib.contextmanager
def on_each_change(report):
    """Calls `report` with each path that Python writes, makes, renames or removes."""
    watching = True

    def watch(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if watching and (writes or event in ("os.rename", "os.remove", "os.mkdir")):
            report(str(arguments[0]))

    sys.addaudithook(watch)  # There is no call that removes a hook.
    try:
        yield
    finally:
        watching = False


def run_until_killed(folder, last, delay, *command):
    numbers = itertools.count(1)

    def report(path):
        if folder in path and next(numbers) == int(last):
            if not float(delay):
                os.kill(os.getpid(), signal.SIGKILL)
            threading.Timer(float(delay), os.kill, [os.getpid(), signal.SIGKILL]).start()

    with on_each_change(report):
        return main(command)


if __name__ == "__main__":
    gc.disable()  # The process is short, and collecting slows imports and tracing.
    sys.exit(run_until_killed(*sys.argv[1:]))
