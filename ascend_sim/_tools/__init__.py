"""Tools over launches and plans: exploring, verifying, the command line and pytest's plugin."""
