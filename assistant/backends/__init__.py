"""Transformer encoders on ONNX Runtime, built once from a hub name or a folder."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Precision = Literal["int8", "float32"]
# `sentence` is `embedding` with the files that give a model's own prefixes and dense layers.
Head = Literal["embedding", "sentence", "classifier", "reader"]

MAX_TOKENS = 512
