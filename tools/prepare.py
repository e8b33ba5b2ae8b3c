"""`vtg prepare`: turn annotations and videos, or features, into a dataset."""

import sys

from vtg_tf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["prepare", *sys.argv[1:]]))
