"""3MF, the 3D Manufacturing Format, and what slicers add to it."""
