"""From the cores' timelines to the time of a launch, its explanation and its trace."""
