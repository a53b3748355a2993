"""Saving the rules that an approval offers."""

from attrs import evolve

from threadhost.config.editing import allow_commands
from threadhost.errors import HostError
from threadhost.model.approvals import allows
from threadhost.model.thread import Permission
from threadhost.runtime.registry import ThreadRegistry


class RulesApi:
    """The permission rules in config.toml."""

    def __init__(self, threads: ThreadRegistry) -> None:
        self._threads = threads

    def save_offered(self, thread_id: str, entry_id: str, option_id: str) -> None:
        """Call this right before the answer. It does nothing for an approval that is no longer open."""
        state = self._threads.get(thread_id).state
        entry = state.entries.get(entry_id)
        if not isinstance(entry, Permission) or not entry.open:
            return
        if not entry.command_rules:
            raise HostError("invalidParams", "saveRules: this approval offers no rule")
        if not allows(option_id, entry.options):
            raise HostError("invalidParams", "saveRules needs an optionId that allows the call")
        allow_commands(self._threads.config.path, entry.command_rules)
        state.put(evolve(entry, rules_saved=True))
