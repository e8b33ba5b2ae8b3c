"""`vtg evaluate`: score a run on a split of a dataset."""

import sys

from vtg_tf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
