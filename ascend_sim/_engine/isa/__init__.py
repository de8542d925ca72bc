"""The instructions, a file for each family. Nothing here knows which language called it."""
