"""One module a format. Each guards its reader against what that would misread without a word."""
