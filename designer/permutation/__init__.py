"""Flow shops, tours and assignments, searched by compiled code."""
