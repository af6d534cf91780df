"""Pass a terminal through to a command, and note when it writes a signal: LOG SIGNAL_IN_HEX COMMAND…"""

import os
import pty
import sys
import time

log, signal, command = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT), bytes.fromhex(sys.argv[2]), sys.argv[3:]
rest = b""


def read(terminal):
    global rest
    data = os.read(terminal, 65536)
    if signal in rest + data:
        os.write(log, b"%f\n" % time.monotonic())
    rest = (rest + data)[1 - len(signal) :]
    return data


columns, rows = os.get_terminal_size()
pty.spawn(["sh", "-c", f'stty rows {rows} cols {columns}; exec "$@"', "sh", *command], read)
