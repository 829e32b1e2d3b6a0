"""IFC (ISO 16739), the Industry Foundation Classes."""
