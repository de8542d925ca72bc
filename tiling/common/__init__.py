"""What several of the built-in tilings share. It is there to read and copy, and may change."""
