"""The host that a command starts on demand. Its stdout carries a refusal, or closes when it is ready."""

import os
import traceback

from threadhost.errors import HostError
from threadhost.platform.lock import lock_and_listen


def _signal_ready() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def main() -> None:
    # Editors kill a language server's whole process tree, so the host must not stay in it.
    if os.fork():
        os._exit(0)
    try:
        if listener := lock_and_listen():
            from threadhost.host.process import run_host

            run_host(listener, on_ready=_signal_ready)
    except HostError as problem:
        print(problem.message)
    except Exception:
        print("The host could not start.", traceback.format_exc(), sep="\n")
        raise


main()
