"""unruly.c in Python, with the same options, and the misdeeds that come naturally here."""

import atexit
import ctypes
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import opconform
from opconform.memory import NumpyMemory

VICTIM_ELEMENTS = 7


def note(file, process):
    with open(file, "a") as listing:
        listing.write(f"{process}\n")


def segfault():
    # A sanitizer's handler would make an exit of it.
    signal.signal(signal.SIGSEGV, signal.SIG_DFL)
    signal.raise_signal(signal.SIGSEGV)


def fork_and_return():
    if os.fork() == 0:
        sys.exit()
    os.wait()


def leave_child(**how):
    note("pids", subprocess.Popen(["sleep", "600"], **how).pid)


def throw(error):
    raise error


class Unprintable(opconform.Unsupported):
    def __str__(self):
        raise RuntimeError


MISDEEDS = {
    "segfault": segfault,
    "abort": os.abort,
    "exit": lambda: os._exit(0),
    "hang": lambda: time.sleep(600),
    "flood": lambda: print("flood" * 800_000),
    "close_standard_streams": lambda: (sys.stdout.close(), os.closerange(0, 3)),
    "close_other_descriptors": lambda: os.closerange(3, 1024),
    "child": leave_child,
    "daemon": lambda: leave_child(start_new_session=True),
    "fork_and_return": fork_and_return,
    "leak": lambda: leaked.append(np.ones(16 << 20, np.uint8)),
    "leak_address_space": lambda: leaked.append(np.empty(96 << 20, np.uint8)),
    "rounding_mode": lambda: ctypes.CDLL(os.environ["UNRULY_LIBRARY"]).round_upward(),
    "flush_to_zero": lambda: ctypes.CDLL(os.environ["UNRULY_LIBRARY"]).flush_to_zero(),
    "invalid_utf8": lambda: throw(RuntimeError(os.fsdecode(b"bad \xff\x00 bytes"))),
    "sys_exit": sys.exit,
    "unprintable_exception": lambda: throw(Unprintable()),
    "abort_at_exit": lambda: atexit.register(os.abort),
    "thread": lambda: threading.Thread(target=time.sleep, args=[600]).start(),
}
RESULTS = {
    "null": lambda: None,
    "enormous_shape": lambda: np.broadcast_to(np.float32(0), (2**30, 2**30)),
    "garbage_rank": lambda: np.zeros((1,) * 30, np.float32),
    "garbage_dtype": lambda: np.array(["text"]),
}
leaked = []


def reach(stage, applies=True):
    """Commits the misdeed if its time has come, and names it for the caller to do its part."""
    options = opconform.options
    if not applies or options.get("stage") != stage:
        return None
    if "once" in options:
        if Path(options["once"]).exists():
            return None
        note(options["once"], os.getpid())
    note("misdeeds", os.getpid())
    for misdeed in options["misdeed"].split("+"):
        MISDEEDS.get(misdeed, tuple)()
    return options["misdeed"]


class Memory(NumpyMemory):
    holds_victim = False

    def download(self, buffer, offset, target):
        reach("download", self.holds_victim)
        super().download(buffer, offset, target)


class Device(opconform.Device):
    def to_abi(self):
        reach("claims")
        return super().to_abi()


class Executable:
    def __call__(self, x, y):
        return add(x, y)

    def __del__(self):
        reach("destroy")


resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
note("pids", os.getpid())
reach("load")
device = Device("unruly", dense=True)
device.memory = Memory()


@device.forward("add", dtypes=["float32"])
def add(x, y):
    device.memory.holds_victim = x.size == VICTIM_ELEMENTS
    if not device.memory.holds_victim:
        print(end="", flush=True)
        os.fstat(1)
    reach("every_run")
    return RESULTS.get(reach("run", device.memory.holds_victim), lambda: x + y)()


@device.compile("add", dtypes=["float32"])
def compile_add(x, _):
    return None if reach("compile", x.shape == (VICTIM_ELEMENTS,)) == "null" else Executable()
