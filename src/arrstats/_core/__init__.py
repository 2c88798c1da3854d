"""Input handling, dispatch and configuration."""
