"""The errors that users are meant to see."""


class InputError(ValueError):
    """An input or option allows no verdict. The message is one line: the cause, then the remedy."""


class ReadError(InputError):
    """Its arguments are the system's reason, and the offset from the start of the input."""

    def __str__(self) -> str:
        return "{} at offset {:,}".format(*self.args)
