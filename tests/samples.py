"""Made-up rows for report cards."""

import csv
import io

import numpy as np

TOPICS = {
    "billing": "invoice refund charge payment receipt price discount tax",
    "delivery": "parcel courier tracking address shipping late depot driver",
    "login": "password account locked reset username code browser session",
}
FILLER = "please help today again thanks about my the with why when still need could you soon"


def as_csv(rows, separator=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def messages(count, *, topics=tuple(TOPICS), noise=0.0, seed=0):
    """Texts whose topic words give their label, except that a `noise` share are from any topic."""
    random, rows = np.random.default_rng(seed), []
    for index in range(count):
        label = topics[index % len(topics)]
        sources = [random.choice(topics) if random.random() < noise else label for _ in range(3)]
        words = [random.choice(TOPICS[source].split()) for source in sources]
        words += list(random.choice(FILLER.split(), 5))
        rows.append({"text": " ".join(random.permutation(words)), "label": label})
    return rows


def predictions(count, *, classes=("cat", "dog", "fox"), sharpness=1.0, seed=0):
    """Calibrated probabilities, or over-confident ones with a `sharpness` above 1."""
    random = np.random.default_rng(seed)
    logits = random.normal(scale=2.5, size=(count, len(classes)))
    labels = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    odds = np.exp(sharpness * logits)
    table = (odds / odds.sum(axis=1, keepdims=True)).tolist()
    return [
        {"label": classes[label], **{f"p_{name}": p for name, p in zip(classes, row, strict=True)}}
        for label, row in zip(labels, table, strict=True)
    ]
