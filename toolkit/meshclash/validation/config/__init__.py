"""Which rules run on which files and parts: config files, their schema and the profiles."""
