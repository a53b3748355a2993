"""The host that a command starts on demand. Its stdout carries a refusal, or closes when it is ready."""

import os
import traceback

from threadhost.host.claim import claim
from threadhost.problems import Problem


def _release_starter() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def main() -> None:
    # Editors kill a language server's whole process tree, so the host must not stay in it.
    if os.fork():
        os._exit(0)
    try:
        if listener := claim():
            from threadhost.host.process import run_host

            run_host(listener, on_ready=_release_starter)
    except Problem as problem:
        print(problem.message)
    except Exception:
        print("The host could not start.", traceback.format_exc(), sep="\n")
        raise


main()
