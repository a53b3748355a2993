"""The `threadhost` command. Relays branch off first, before anything slow is imported."""

import sys


def main() -> None:
    if sys.argv[1:2] in (["lsp"], ["acp"], ["mcp"]):
        from threadhost.relay import relay

        sys.exit(relay(sys.argv[1], sys.argv[2:]))
    from threadhost.cli import main as terminal

    terminal.main()


if __name__ == "__main__":
    main()
