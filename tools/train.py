"""`vtg train`: train, score and export a variant."""

import sys

from vtg_tf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
