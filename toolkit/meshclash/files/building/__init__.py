"""What a reader builds its scene with: polygons, patches, materials and the node hierarchy."""
