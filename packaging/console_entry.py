"""The start of the packaged `torch-wizard`."""

import sys

from installer_gui.__main__ import main

sys.exit(main())
