"""What an instruction computes."""
