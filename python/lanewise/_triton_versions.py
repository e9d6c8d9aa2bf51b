"""The versions of Triton that lanewise's driver has been tested with."""

import os

TESTED = ("3.6", "3.7", "3.8", "3.9")


def objection(version: str) -> str | None:
    """Why this version of Triton will not be used, or None if it will."""
    if ".".join(version.split(".")[:2]) in TESTED or os.environ.get("LANEWISE_ANY_TRITON"):
        return None
    return (
        f"lanewise has been tested with Triton {', '.join(TESTED)}, and this is {version}\n"
        f"run `pip install 'triton=={TESTED[-1]}.*'`, or set LANEWISE_ANY_TRITON=1 to try this one"
    )
