"""The writer that is a larger model behind an OpenAI-compatible server: see docs/servers.md."""
