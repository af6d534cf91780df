"""Run a command where only loopback exists: `python -m tests.agents.offline COMMAND…`. Linux only."""

import fcntl
import os
import socket
import struct
import sys

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
INSIDE = "--inside"


def is_offline():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def require_offline():
    if not is_offline():
        raise RuntimeError("Real agents run only with no network. Put `python -m tests.agents.offline` in front.")


def main(arguments):
    if not arguments:
        sys.exit(__doc__)
    if arguments[0] != INSIDE:
        user = [] if os.geteuid() == 0 else ["--map-root-user"]
        os.execvp("unshare", ["unshare", "--net", *user, sys.executable, __file__, INSIDE, *arguments])
    require_offline()
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    os.execvp(arguments[1], arguments[1:])


if __name__ == "__main__":
    main(sys.argv[1:])
