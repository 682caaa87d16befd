"""The `suasion` command: parse, call, print."""

import sys

from suasion.core.errors import SuasionError


def main() -> None:
    from suasion.cli.commands import app
    from suasion.cli.output import complain

    try:
        app(prog_name="suasion")
    except SuasionError as error:
        complain(str(error))
        sys.exit(2)
