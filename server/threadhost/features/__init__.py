"""What the host adds to a thread: tools, review, forks, transcripts, search and the workspace's files."""
