"""`vtg smoke`: check a live server against the model on disk."""

import sys

from vtg_tf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["smoke", *sys.argv[1:]]))
