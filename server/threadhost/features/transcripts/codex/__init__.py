"""The session files of Codex, which it calls rollouts."""
