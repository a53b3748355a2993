"""Giving a pipe to the host's event loop."""

import os
from io import FileIO


def duplicate_for_loop(pipe: FileIO) -> FileIO:
    """A duplicate that only the loop closes. The caller still closes `pipe`.

    uvloop closes a pipe's descriptor and then its file object. If that owned the descriptor too, the second close
    would hit whatever another thread had opened under the same number in between.
    """
    return FileIO(os.dup(pipe.fileno()), pipe.mode, closefd=False)
