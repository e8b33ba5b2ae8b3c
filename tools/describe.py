"""`vtg describe`: tell the events of each video as a paragraph."""

import sys

from vtg_tf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["describe", *sys.argv[1:]]))
