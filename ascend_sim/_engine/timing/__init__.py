"""What an instruction costs."""
