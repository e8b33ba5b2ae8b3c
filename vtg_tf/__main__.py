"""`python -m vtg_tf` is `vtg`."""

import sys

from vtg_tf.cli.main import main

sys.exit(main())
