"""`vtg analyze`: write a sheet of titles, tags, paragraphs and chapters."""

import sys

from vtg_tf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["analyze", *sys.argv[1:]]))
