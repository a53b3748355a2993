"""JSON-RPC plumbing, shared by the ACP client and the frontends. Knows nothing of threads."""
