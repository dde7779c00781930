"""Turn a BERT or RoBERTa checkpoint into an ONNX graph of ONNX Runtime's fused operators.

The graph reads one sequence with no padding, so it has no attention mask. Its inputs and outputs
are named as in the usual exports, so that a ready `.onnx` file can stand in for it.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import SafetensorError, safe_open

from assistant.backends import Head, Precision
from sprout_core.errors import UnavailableError

FUSED = "com.microsoft"
# Seven bits, because processors without VNNI overflow on sums of eight-bit products.
INT8_RANGE = 63
COVERED = {
    "model_type": ("bert", "roberta", "xlm-roberta"),
    "hidden_act": ("gelu",),
    "position_embedding_type": ("absolute", None),
    "is_decoder": (False, None),
}
ADVICE = "Export it to ONNX and name a folder with model.onnx, tokenizer.json and config.json."

Weights = NDArray[np.float32]


def check_config(name: str, config: dict[str, Any]) -> None:
    for key, covered in COVERED.items():
        if config.get(key) not in covered:
            raise UnavailableError(
                f"Sprout cannot build {name}, whose {key} is {config.get(key)!r}. {ADVICE}"
            )


def first_position(config: dict[str, Any]) -> int:
    """RoBERTa numbers its positions from just past the padding token."""
    return int(config.get("pad_token_id", 1)) + 1 if "roberta" in config["model_type"] else 0


def write_graph(name: str, source: Path, head: Head, precision: Precision, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    check_config(name, config)
    try:
        with safe_open(source / "model.safetensors", "np") as checkpoint:
            model = _Builder(config, checkpoint, precision).build(head)
    except KeyError as error:
        raise UnavailableError(f"{name} cannot serve as the {head}: it has no {error}.") from error
    except (SafetensorError, TypeError) as error:
        raise UnavailableError(f"Cannot read the weights of {name}: {error}. {ADVICE}") from error
    onnx.save(model, target)


class _Builder:
    def __init__(self, config: dict[str, Any], checkpoint: Any, precision: Precision) -> None:
        self.config = config
        self.checkpoint = checkpoint
        self.int8 = precision == "int8"
        self.stored = {_plain_name(key): key for key in checkpoint.keys()}  # noqa: SIM118
        self.model = helper.make_model(
            helper.make_graph([], "encoder", [], []),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
            ir_version=8,
        )
        self.graph = self.model.graph

    def build(self, head: Head) -> onnx.ModelProto:
        hidden = self.embed()
        layers = self.config["num_hidden_layers"]
        for number in range(layers):
            first_token_only = head == "classifier" and number == layers - 1
            hidden = self.layer(hidden, f"encoder.layer.{number}", first_token_only)
        for name, value in self.head(hidden, head).items():
            self.graph.node.append(helper.make_node("Identity", [value], [name]))
            self.graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
        return self.model

    def embed(self) -> str:
        ids = []
        for name in ("input_ids", "token_type_ids"):
            self.graph.input.append(
                helper.make_tensor_value_info(name, TensorProto.INT64, [1, "n"])
            )
            ids.append(self.node("Cast", [name], to=TensorProto.INT32))
        tables = [
            self.weight("embeddings.word_embeddings.weight"),
            self.weight("embeddings.position_embeddings.weight")[first_position(self.config) :],
            self.weight("embeddings.token_type_embeddings.weight"),
        ]
        return self.normalise("Embed", [*ids, *map(self.constant, tables)], "embeddings", outputs=2)

    def layer(self, hidden: str, name: str, first_token_only: bool) -> str:
        context = self.attend(hidden, f"{name}.attention.self")
        if first_token_only:  # A classifier reads no other, so the rest of the work is spared.
            first = self.constant(np.array([0]))
            hidden, context = (self.node("Gather", [x, first], axis=1) for x in (hidden, context))
        hidden = self.add_output(context, hidden, f"{name}.attention.output")
        dense = f"{name}.intermediate.dense"
        inner = self.node("BiasGelu", [self.multiply(hidden, dense), self.bias(dense)], FUSED)
        return self.add_output(inner, hidden, f"{name}.output")

    def attend(self, hidden: str, name: str) -> str:
        parts = [f"{name}.{part}" for part in ("query", "key", "value")]
        matrix = np.concatenate([self.weight(f"{part}.weight") for part in parts]).T
        bias = self.constant(np.concatenate([self.weight(f"{part}.bias") for part in parts]))
        heads = self.config["num_attention_heads"]
        if not self.int8:
            inputs = [hidden, self.constant(matrix), bias]
            return self.node("Attention", inputs, FUSED, num_heads=heads)
        values = self.node("DynamicQuantizeLinear", [hidden], outputs=3)
        whole, scales = self.quantise(matrix)
        inputs = [values, whole, bias, f"{values}.1", scales, "", f"{values}.2"]
        return self.node("QAttention", inputs, FUSED, num_heads=heads)

    def add_output(self, value: str, residual: str, name: str) -> str:
        dense = f"{name}.dense"
        inputs = [self.multiply(value, dense), residual]
        return self.normalise("Skip", inputs, name, self.bias(dense))

    def head(self, hidden: str, head: Head) -> dict[str, str]:
        if head == "embedding":
            return {"last_hidden_state": hidden}
        if head == "reader":
            logits = self.linear(hidden, "qa_outputs")
            return {
                name: self.node("Gather", [logits, self.constant(np.array(column))], axis=2)
                for column, name in enumerate(("start_logits", "end_logits"))
            }
        bert = self.config["model_type"] == "bert"
        pool = "pooler.dense" if bert else "classifier.dense"
        pooled = self.node("Tanh", [self.linear(self.node("Flatten", [hidden]), pool)])
        return {"logits": self.linear(pooled, "classifier" if bert else "classifier.out_proj")}

    def linear(self, value: str, name: str) -> str:
        """A dense layer at full precision: heads are small, and their output is the score."""
        product = self.node("MatMul", [value, self.constant(self.weight(f"{name}.weight").T)])
        return self.node("Add", [product, self.bias(name)])

    def multiply(self, value: str, name: str) -> str:
        matrix = self.weight(f"{name}.weight").T
        if self.int8:
            return self.node("DynamicQuantizeMatMul", [value, *self.quantise(matrix)], FUSED)
        return self.node("MatMul", [value, self.constant(matrix)])

    def quantise(self, matrix: Weights) -> tuple[str, str]:
        """Whole-number weights and a scale for each column.

        Doing this matrix by matrix keeps a first run within a server's memory, where
        `quantize_dynamic` would hold several copies of the full-precision model.
        """
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / INT8_RANGE
        return self.constant(np.rint(matrix / scales).astype(np.int8)), self.constant(scales)

    def normalise(
        self, kind: str, inputs: list[str], name: str, *more: str, outputs: int = 1
    ) -> str:
        gain = self.constant(self.weight(f"{name}.LayerNorm.weight"))
        return self.node(
            f"{kind}LayerNormalization",
            [*inputs, gain, self.bias(f"{name}.LayerNorm"), *more],
            FUSED,
            outputs,
            epsilon=float(self.config.get("layer_norm_eps", 1e-12)),
        )

    def node(
        self, operator: str, inputs: list[str], domain: str = "", outputs: int = 1, **options: Any
    ) -> str:
        """Add a node and return its first output. Any others are that name with `.1`, `.2`."""
        name = f"{operator}{len(self.graph.node)}"
        names = [name, *(f"{name}.{number}" for number in range(1, outputs))]
        self.graph.node.append(helper.make_node(operator, inputs, names, domain=domain, **options))
        return name

    def constant(self, values: NDArray[Any]) -> str:
        name = f"constant{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(values, name))
        return name

    def bias(self, name: str) -> str:
        return self.constant(self.weight(f"{name}.bias"))

    def weight(self, name: str) -> Weights:
        return np.asarray(self.checkpoint.get_tensor(self.stored[name]), dtype=np.float32)


def _plain_name(key: str) -> str:
    key = key.removeprefix("bert.").removeprefix("roberta.")
    return key.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")
