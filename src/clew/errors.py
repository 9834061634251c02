"""The one error that clew's commands show to users."""


class ClewError(Exception):
    """Something that the user can put right. Its message is one line that names the cause."""

    @classmethod
    def in_source(cls, path: str, error: Exception) -> "ClewError":
        """Describe an error from decoding, parsing or compiling the file at `path`."""
        if isinstance(error, SyntaxError):
            place = f"{path}:{error.lineno}" if error.lineno else path
            return cls(f"{place}: syntax error: {error.msg}")
        return cls(f"{path}: cannot be read as Python: {error}")
