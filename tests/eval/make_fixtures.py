"""Writes scikit_learn.json beside this file: small inputs, and the figures that scikit-learn gives for them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

Truth = NDArray[np.bool_]
Scores = NDArray[np.float32]
PIXELS = 24


def figures(truth: Truth, scores: Scores) -> dict[str, float | None]:
    marked = scores >= 0.5
    both_classes = truth.any() and not truth.all()
    return {
        "f1": metrics.f1_score(truth, marked, zero_division=0),
        "iou": metrics.jaccard_score(truth, marked, zero_division=0),
        "accuracy": metrics.accuracy_score(truth, marked),
        "auc": metrics.roc_auc_score(truth, scores) if both_classes else None,
        "average_precision": metrics.average_precision_score(truth, scores) if truth.any() else None,
        "floor_f1": metrics.f1_score(truth, np.ones_like(truth), zero_division=0),
    }


def single_maps(random: np.random.Generator) -> list[dict[str, Any]]:
    truth = random.random(PIXELS) < 0.4
    smooth = (0.7 * random.random(PIXELS) + 0.3 * truth).astype(np.float32)
    steps = random.integers(0, 4, PIXELS) + truth
    cases: dict[str, tuple[Truth, NDArray[Any]]] = {
        "smooth": (truth, smooth),
        "ties, some at the threshold": (truth, steps / 4),
        "constant": (truth, np.full(PIXELS, 0.5)),
        "inverted": (truth, 1 - smooth),
        "neighbouring floats": (truth, 1 - (4 - steps) * 2.0**-24),
        "tiny": (truth, steps * 1e-30),
        "empty mask": (np.zeros(PIXELS, bool), smooth),
        "empty mask and map": (np.zeros(PIXELS, bool), np.zeros(PIXELS)),
        "full mask": (np.ones(PIXELS, bool), smooth),
    }
    return [
        {"name": name, "mask": mask.astype(int).tolist(), "map": [float(str(p)) for p in scores.astype(np.float32)]}
        | figures(mask, scores.astype(np.float32))
        for name, (mask, scores) in cases.items()
    ]


def dataset(random: np.random.Generator) -> dict[str, Any]:
    """Seven forged images, one with an empty mask and one with a full one, and five authentic. Maps have 8 bits."""
    forged = np.arange(12) < 7
    masks = random.random((12, PIXELS)) < np.array([0, 1, 0.2, 0.3, 0.4, 0.5, 0.6, 0, 0, 0, 0, 0])[:, None]
    levels = random.integers(0, 170, masks.shape) + 85 * masks
    maps = (levels / 255).astype(np.float32)
    scores = ((random.integers(0, 7, 12) + 2 * forged) / 8).astype(np.float32)
    each = [figures(mask, one) for mask, one in zip(masks[forged], maps[forged], strict=True)]
    means = {key: np.mean([value for one in each if (value := one[key]) is not None]) for key in each[0]}
    pooled = figures(masks.ravel(), maps.ravel())
    images = figures(forged, scores)
    expected: dict[str, Any] = {f"pixel_{key}": means[key] for key in ("f1", "iou", "auc", "accuracy")}
    expected |= {f"pooled_pixel_{key}": pooled[key] for key in ("f1", "iou", "auc", "accuracy", "average_precision")}
    expected |= {f"image_{key}": images[key] for key in ("f1", "auc", "accuracy")}
    expected |= {
        "floor_pixel_f1": means["floor_f1"],
        "floor_pooled_pixel_f1": pooled["floor_f1"],
        "floor_image_f1": images["floor_f1"],
        "image_balanced_accuracy": metrics.balanced_accuracy_score(forged, scores >= 0.5),
        "catch_rate": metrics.recall_score(forged, scores >= 0.75),
        "catch_or_inconclusive_rate": metrics.recall_score(forged, scores >= 0.5),
        "false_alarm_rate": 1 - metrics.recall_score(~forged, scores < 0.75),
        "false_alarm_or_inconclusive_rate": 1 - metrics.recall_score(~forged, scores < 0.5),
        "authentic_marked_fraction": np.mean(maps[~forged] >= 0.5),
    }
    false_rates, true_rates, _ = metrics.roc_curve(forged, scores, drop_intermediate=False)
    precisions, recalls, _ = metrics.precision_recall_curve(forged, scores)
    return {
        "forged": forged.tolist(),
        "scores": scores.tolist(),
        "masks": masks.astype(int).tolist(),
        "levels": levels.tolist(),
        "expected": expected,
        "image_roc": np.stack([false_rates, true_rates], 1).tolist(),
        "image_precision_recall": np.stack([recalls, precisions], 1)[-2::-1].tolist(),
    }


def label_levels(random: np.random.Generator) -> dict[str, Any]:
    leaves = ["real", "forged/full/gan/biggan", "forged/full/diffusion/glide", "forged/partial"]
    truths = random.choice([*leaves, "forged", "forged/full"], 30).tolist()
    guesses = [truth if truth in leaves and random.random() < 0.6 else str(random.choice(leaves)) for truth in truths]
    levels = []
    for depth in range(1, 5):
        pairs = [
            pair for pair in zip(truths, guesses, strict=True) if pair[0] in leaves or pair[0].count("/") >= depth - 1
        ]
        truth, guess = (["/".join(pair[side].split("/")[:depth]) for pair in pairs] for side in (0, 1))
        classes = list(dict.fromkeys("/".join(leaf.split("/")[:depth]) for leaf in leaves))
        levels.append(
            {
                "classes": classes,
                "unknown": len(truths) - len(pairs),
                "accuracy": metrics.accuracy_score(truth, guess),
                "f1": metrics.f1_score(truth, guess, average="macro"),
                "confusion": metrics.confusion_matrix(truth, guess, labels=classes).tolist(),
            }
        )
    return {"leaves": leaves[1:], "truths": truths, "guesses": guesses, "levels": levels}


def main() -> None:
    random = np.random.default_rng(1)
    fixtures = {"maps": single_maps(random), "dataset": dataset(random), "labels": label_levels(random)}
    lines = ",\n".join(f'"{name}": {json.dumps(value)}' for name, value in fixtures.items())
    Path(__file__).with_name("scikit_learn.json").write_text("{\n" + lines + "\n}\n")


if __name__ == "__main__":
    main()
