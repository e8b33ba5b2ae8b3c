"""Runs `vtg`, and kills it with SIGKILL just after its nth change to the files under a folder.

    python kill.py FOLDER N DELAY COMMAND...

Native code writes the records, checkpoints and weights unseen, so the DELAY, in seconds, lets
the kill land in those writes too. It prints the paths that it changed.
"""

import os
import signal
import sys
import threading

from vtg_tf.cli.main import main

folder, last, delay, *command = sys.argv[1:]
count = 0


def watch(event, arguments):
    global count
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event in ("os.rename", "os.remove", "os.mkdir")) and folder in str(arguments[0]):
        count += 1
        print(f"changed {arguments[0]}", flush=True)
        if count == int(last):
            if not float(delay):
                os.kill(os.getpid(), signal.SIGKILL)
            threading.Timer(float(delay), os.kill, [os.getpid(), signal.SIGKILL]).start()


sys.addaudithook(watch)
sys.exit(main(command))
