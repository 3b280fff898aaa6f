"""Stopping a process as a user would, on any system."""

import os
import signal
import subprocess
import sys

# Ctrl-C reaches every process of a terminal, so start the one that is to get it with these options of `Popen`.
OWN_TERMINAL = {"creationflags": subprocess.CREATE_NEW_CONSOLE} if os.name == "nt" else {"start_new_session": True}
# The exit code after `Popen.kill`.
KILLED = 1 if os.name == "nt" else -signal.SIGKILL
_PRESS_ON_WINDOWS = """
import ctypes, sys
windows = ctypes.windll.kernel32
windows.FreeConsole()
assert windows.AttachConsole(int(sys.argv[1]))
windows.SetConsoleCtrlHandler(None, True)
assert windows.GenerateConsoleCtrlEvent(0, 0)
"""


def press_ctrl_c(process):
    if os.name == "nt":
        subprocess.run([sys.executable, "-c", _PRESS_ON_WINDOWS, str(process.pid)], check=True)
    else:
        os.killpg(process.pid, signal.SIGINT)
