"""What a plugin implements and returns, and how plugins are found."""
