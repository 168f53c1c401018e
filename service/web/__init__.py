"""The web pages. They are plain files under `assets`, and get all their data from the public API."""
