"""What goes to an agent: a prompt's blocks in a form that it takes, and the secrets among its MCP servers."""

from threadhost.acp.connection import AgentConnection
from threadhost.jsonvalues import Json, an_object, objects
from threadhost.model.content import ContentBlock, text_block
from threadhost.platform.process import secrets_in


def fitted(block: ContentBlock, connection: AgentConnection) -> ContentBlock:
    """The block as this agent can take it. Every agent takes text and links, and is told of anything else."""
    kind = block["type"]
    needs = {"image": "image", "audio": "audio", "resource": "embeddedContext"}.get(kind)
    if needs is None or connection.offers("promptCapabilities", needs):
        return block
    resource = an_object(block.get("resource"))
    if "text" in resource:
        return text_block(f"<context uri={resource['uri']!r}>\n{resource['text']}\n</context>")
    return text_block(f"[The user attached {resource.get('uri') or kind}, which you cannot receive. Say so.]")


def server_secrets(servers: list[Json]) -> list[str]:
    variables = [pair for server in servers for pair in objects(server.get("env"), "name", "value")]
    headers = [pair["value"] for server in servers for pair in objects(server.get("headers"), "value")]
    return [*secrets_in({pair["name"]: pair["value"] for pair in variables}), *" ".join(headers).split()]
