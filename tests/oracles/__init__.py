"""References that share no code with meshclash."""
