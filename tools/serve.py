"""`vtg serve`: serve a web page and an HTTP API."""

import sys

from vtg_tf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["serve", *sys.argv[1:]]))
