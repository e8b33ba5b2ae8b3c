"""`vtg find`: list the moments that match a text."""

import sys

from vtg_tf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["find", *sys.argv[1:]]))
