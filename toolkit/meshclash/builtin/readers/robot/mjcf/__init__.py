"""MJCF, the format of MuJoCo, as its XML reference describes it."""
