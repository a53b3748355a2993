"""JSON-RPC plumbing, shared by the ACP client and the faces. Knows nothing of threads."""
