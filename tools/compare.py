"""`vtg compare`: print a table of runs, with confidence intervals."""

import sys

from vtg_tf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["compare", *sys.argv[1:]]))
