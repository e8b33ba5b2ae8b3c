"""`vtg title`: write a title for each video, and find its highlight."""

import sys

from vtg_tf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["title", *sys.argv[1:]]))
