"""`meshclash fix`: reading models, mending them, writing them, and checking what was written."""
