"""`vtg score`: score any system's sentences against references."""

import sys

from vtg_tf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["score", *sys.argv[1:]]))
