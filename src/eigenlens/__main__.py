"""Run the command line as ``python -m eigenlens``."""

from eigenlens.cli.main import main

raise SystemExit(main())
