"""`python -m fourfold`."""

from fourfold.cli.app import main

main()
