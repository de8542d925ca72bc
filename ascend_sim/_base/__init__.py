"""Facts that every layer shares: chips, element types, tensors and errors."""
