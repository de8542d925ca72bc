"""What several of the built-in operators share. It is there to read and copy, and may change."""
