"""The newest LLVM that is installed, and the AMD processors that it can compile for."""

import re
import shutil
import subprocess
from pathlib import Path

# This release knows every processor that lanewise does.
COMPLETE = 22

VERSION = next((v for v in range(30, 15, -1) if shutil.which(f"clang-{v}")), None)
assert VERSION, "The tests need LLVM 16 or later. Run scripts/setup --tests."


def llvm_tool(name):
    return f"{name}-{VERSION}"


_HELP = subprocess.run(
    [llvm_tool("clang"), "-nogpulib", "-target", "amdgcn-amd-amdhsa", "-mcpu=help"],
    capture_output=True,
    text=True,
    check=True,
).stderr
# Both the gfx numbers and the names of chips, such as `fiji`.
TARGET_NAMES = [n for n in re.findall(r"^\t(\S+)$", _HELP, re.M) if not n.startswith("generic")]


(LIBCLC,) = Path("/usr/lib/clc").glob("amdgcn-*-amdhsa.bc")


def flags_for(processor):
    """The options that make clang compile for a processor."""
    version = ["-mcode-object-version=6"] if processor.endswith("-generic") else []
    return [f"-mcpu={processor}", *version]


def known_to_llvm(*processors):
    """Leaves out the processors that are newer than the installed LLVM, if that is an older one."""
    return [p for p in processors if VERSION >= COMPLETE or p in TARGET_NAMES]
