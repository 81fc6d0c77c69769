"""Readers of data files, the model file, and ONNX."""
