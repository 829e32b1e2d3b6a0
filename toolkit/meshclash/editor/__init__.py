"""The scene editor without its window: state, camera, events and history."""
