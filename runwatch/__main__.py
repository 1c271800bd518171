"""`python -m runwatch`."""

import sys

from runwatch.cli.main import main

sys.exit(main())
