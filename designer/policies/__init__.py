"""The trained agents in use: ONNX graphs, and the code that turns their outputs into workflows and settings."""
