"""A fitted model outside Python: the model file, and ONNX."""
