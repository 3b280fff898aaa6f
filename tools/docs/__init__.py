"""Scripts that make the manual's pictures and its page of settings."""
