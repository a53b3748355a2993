"""The official Python SDK as the client."""

from acp.schema import AllowedOutcome, RequestPermissionResponse, TextContentBlock

import acp
from support.scripts import script, words


class Client:
    def __init__(self):
        self.updates = []

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)

    async def request_permission(self, options, **_):
        return RequestPermissionResponse(outcome=AllowedOutcome(outcome="selected", option_id=options[0].option_id))

    def text(self):
        return "".join(u.content.text for u in self.updates if u.session_update == "agent_message_chunk")


async def test_the_sdk_completes_a_turn_with_an_approval(host):
    steps = ["update", "tool_call", {"toolCallId": "a", "title": "run"}], ["ask", "a"], ["stream", 20]
    client = Client()
    host.expect_client()
    async with acp.spawn_agent_process(client, host.program, "acp", env=host.env) as (agent, _):
        await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        session = await agent.new_session(cwd=str(host.workspace), mcp_servers=[])
        reply = await agent.prompt(
            session_id=session.session_id, prompt=[TextContentBlock(type="text", text=script(*steps))]
        )
        listed = await agent.list_sessions()
    assert (reply.stop_reason, client.text()) == ("end_turn", words(20))
    assert [one.session_id for one in listed.sessions] == [session.session_id]
    assert host.log("permission")[0]["outcome"]["optionId"] == "yes"
