"""`vtg table`: train a paper's whole table of variants, and print it."""

import sys

from vtg_tf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["table", *sys.argv[1:]]))
