"""The host as an ACP v1 agent, for Zed and every other ACP client. A session is a thread."""
