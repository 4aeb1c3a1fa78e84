"""The `findspot` command."""

import signal
import sys

from . import _native


def main() -> None:
    # Python's own handler would wait until the command is over.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["findspot", *sys.argv[1:]], [sys.executable, "-m", "findspot"]))


if __name__ == "__main__":
    main()
