"""A model for use without Python. One `Formula` describes it for ONNX and for SQL."""
