"""The `threadhost` command. Relays branch off first, before anything slow is imported."""

import gc
import sys


def main() -> None:
    if sys.argv[1:2] in (["lsp"], ["acp"], ["mcp"]):
        from threadhost.relay import relay

        sys.exit(relay(sys.argv[1], sys.argv[2:]))
    # Collecting while click is imported, and again at exit, would be a tenth of a short command's time.
    gc.disable()
    from threadhost.cli import main as terminal

    gc.freeze()
    gc.enable()
    terminal.main()


if __name__ == "__main__":
    main()
