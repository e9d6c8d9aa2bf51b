"""Changes to other packages that can be undone."""

from contextlib import ExitStack


def replace(undo: ExitStack, owner: object, name: str, value: object) -> None:
    """Sets an attribute until `undo` is closed. One that does not exist is left alone."""
    if hasattr(owner, name):
        undo.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)
