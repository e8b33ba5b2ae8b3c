"""`vtg export`: write a run's SavedModel."""

import sys

from vtg_tf.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["export", *sys.argv[1:]]))
