"""`vtg extract`: turn videos into feature files."""

import sys

from vtg_tf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["extract", *sys.argv[1:]]))
