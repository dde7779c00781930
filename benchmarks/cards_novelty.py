"""How well epistemic uncertainty spots banking77 classes that were left out of training.

Members come from the baseline's ensemble, from MC-dropout (Gal and Ghahramani 2016) on a small
network, and from a Laplace posterior over that network's last layer (Kristiadi et al. 2020).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from assistant.baseline import train_baseline
from assistant.baseline.features import Scaling, measure
from benchmarks.cards import read_rows
from benchmarks.common import dataset, print_table
from calibration.stats import auroc
from calibration.stats.inputs import Counts, Floats
from calibration.stats.uncertainty import split_uncertainty

LEFT_OUT = 10
SAMPLES = 30
INPUTS, HIDDEN = 400, 256
DROPOUT = 0.5
EPOCHS, BATCH, RATE = 20, 128, 3e-3
PRIOR_PRECISION = 1.0


@dataclass
class Network:
    """One hidden layer. A last input that is always 1 gives it its biases."""

    first: Floats
    last: Floats

    def hidden(self, inputs: Floats, random: np.random.Generator | None = None) -> Floats:
        """With `random`, under dropout."""
        active: Floats = np.maximum(inputs @ self.first, 0)
        if random is None:
            return active
        return active * (random.random(active.shape) >= DROPOUT) / (1 - DROPOUT)


def embed(train: list[str], test: list[str]) -> tuple[Floats, Floats]:
    """The main directions of the training texts' character TF-IDF."""
    from sklearn.decomposition import TruncatedSVD

    raw = [measure("char", texts) for texts in (train, test)]
    scaling = Scaling.fit(raw[0], 10_000)
    directions = TruncatedSVD(INPUTS, n_iter=2, random_state=0).fit(scaling.apply(raw[0]))
    seen, unseen = (directions.transform(scaling.apply(part)) for part in raw)
    return np.column_stack([seen, np.ones(len(seen))]), np.column_stack(
        [unseen, np.ones(len(test))]
    )


def train_network(inputs: Floats, labels: Counts, random: np.random.Generator) -> Network:
    """By Adam, under dropout."""
    targets = np.eye(labels.max() + 1)[labels]
    shapes = [(inputs.shape[1], HIDDEN), (HIDDEN, targets.shape[1])]
    layers = [random.normal(scale=0.1, size=shape) for shape in shapes]
    means, squares = ([np.zeros(shape) for shape in shapes] for _ in range(2))
    network, step = Network(*layers), 0
    for _ in range(EPOCHS):
        for rows in np.array_split(random.permutation(len(inputs)), len(inputs) // BATCH):
            hidden = network.hidden(inputs[rows], random)
            error = (softmax(hidden @ network.last, axis=1) - targets[rows]) / len(rows)
            back = error @ network.last.T * (hidden > 0) / (1 - DROPOUT)
            step += 1
            for at, gradient in enumerate([inputs[rows].T @ back, hidden.T @ error]):
                means[at] += 0.1 * (gradient - means[at])
                squares[at] += 0.001 * (gradient**2 - squares[at])
                size = np.sqrt(squares[at] / (1 - 0.999**step)) + 1e-8
                layers[at] -= RATE * means[at] / (1 - 0.9**step) / size
    return network


def laplace_layers(network: Network, inputs: Floats, random: np.random.Generator) -> list[Floats]:
    """Draws of the last layer, with its curvature factored into inputs' and outputs' parts."""
    hidden = network.hidden(inputs)
    predicted = softmax(hidden @ network.last, axis=1)
    by_input, input_axes = np.linalg.eigh(hidden.T @ hidden / len(hidden))
    by_output, output_axes = np.linalg.eigh(
        np.diag(predicted.sum(axis=0)) - predicted.T @ predicted
    )
    spread = (np.outer(by_input, by_output) + PRIOR_PRECISION) ** -0.5
    draws = random.normal(size=(SAMPLES, *spread.shape)) * spread
    return list(network.last + input_axes @ draws @ output_axes.T)


def main() -> None:
    random, folder = np.random.default_rng(0), dataset("banking77")
    train, test = read_rows(folder / "train.csv"), read_rows(folder / "test.csv")
    classes = random.permutation(sorted({row["label"] for row in train}))[LEFT_OUT:].tolist()
    train = [row for row in train if row["label"] in classes]
    labels = np.array([classes.index(row["label"]) for row in train])
    texts, test_texts = ([row["text"] for row in rows] for rows in (train, test))
    truth = np.array([classes.index(r["label"]) if r["label"] in classes else -1 for r in test])

    ensemble = train_baseline(texts, labels, classes).baseline.predict(test_texts).members
    inputs, test_inputs = embed(texts, test_texts)
    network = train_network(inputs, labels, random)
    passes = [network.hidden(test_inputs, random) @ network.last for _ in range(SAMPLES)]
    draws = [network.hidden(test_inputs) @ last for last in laplace_layers(network, inputs, random)]
    rows, novel = [], truth < 0
    for name, members in {
        "The baseline's ensemble": ensemble,
        "MC-dropout": softmax(np.stack(passes, axis=1), axis=2),
        "Laplace posterior": softmax(np.stack(draws, axis=1), axis=2),
    }.items():
        mean, (total, aleatoric, epistemic) = members.mean(axis=1), split_uncertainty(members)
        accuracy = float(np.mean((mean.argmax(axis=1) == truth)[~novel]))
        signals = [epistemic, aleatoric, total, -mean.max(axis=1)]
        rows.append([name, accuracy, *(auroc(signal, novel) for signal in signals)])
    print_table(
        f"AUROC for spotting {LEFT_OUT} classes left out of training ({novel.sum()} test rows)",
        ["Members", "Accuracy on the rest", "Epistemic", "Aleatoric", "Total", "Low confidence"],
        rows,
    )


if __name__ == "__main__":
    main()
