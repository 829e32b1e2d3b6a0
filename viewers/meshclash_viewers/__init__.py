"""The Open3D window of the meshclash editor, its screenshots and its demos."""
