"""`vtg study`: run a blind side-by-side study with human raters."""

import sys

from vtg_tf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["study", *sys.argv[1:]]))
