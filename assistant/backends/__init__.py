"""Transformer encoders on ONNX Runtime, built once from a hub name or a folder."""

from typing import Literal

Precision = Literal["int8", "float32"]
Head = Literal["embedding", "classifier", "reader"]
