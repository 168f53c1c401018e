"""The trained agents in use: ONNX graphs, and what turns their outputs into workflows and settings."""
