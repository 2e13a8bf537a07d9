"""When each trial was, and the responses that are cut there."""
