"""The MCP server through which an agent reaches its thread's editor tools."""
