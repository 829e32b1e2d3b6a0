"""Scene files: the names and poses of parts from other files, as JSON that a person can edit."""
