"""config.toml."""

from threadhost.config.file import ConfigFile, load_config
from threadhost.config.schema import AgentConfig, Config

__all__ = ["AgentConfig", "Config", "ConfigFile", "load_config"]
