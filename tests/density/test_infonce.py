"""The y-aware loss against its formula."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.special import log_softmax

from arrstats.density import KernelMetric, y_aware_infonce

Z1, Z2 = np.round(np.random.default_rng(0).normal(size=(2, 6, 4)) * 64) / 64
LABELS = np.array([0, 0.5, 0.5, 2, 3, 7])


def expected(weight, temperature=0.1, nidl=False):
    z = np.r_[Z1, Z2]
    z /= np.linalg.norm(z, axis=1, keepdims=True)
    others = [[j for j in range(12) if j != i] for i in range(12)]
    sums = [sum(weight(i % 6, j % 6) for j in others[i]) for i in range(12)]
    total = 0
    for i in range(12):
        for j, term in zip(others[i], log_softmax(z[others[i]] @ z[i] / temperature), strict=True):
            total -= weight(i % 6, j % 6) / sums[j if nidl else i] * term
    return total / (6 if nidl else 12)


def gaussian(i, j):
    return np.exp(-((LABELS[i] - LABELS[j]) ** 2) / 2)


@pytest.mark.parametrize("convention", ["row", "nidl"])
def test_with_labels(xp, convention):
    result = xp.run(y_aware_infonce, [Z1, Z2, LABELS], convention=convention)
    assert result == pytest.approx(expected(gaussian, nidl=convention == "nidl"), rel=xp.rtol)


@pytest.mark.parametrize("temperature", [0.5, 1e-4])
def test_without_labels(xp, temperature):
    result = xp.run(y_aware_infonce, [Z1, Z2], temperature=temperature)
    assert result == pytest.approx(expected(lambda i, j: i == j, temperature), rel=xp.rtol)


def test_with_a_fitted_metric(xp):
    metric = KernelMetric("linear", 4).fit(LABELS)
    desired = expected(lambda i, j: max(0, 1 - abs(LABELS[i] - LABELS[j]) / 2))
    result = xp.run(y_aware_infonce, [Z1, Z2, LABELS], bandwidth=metric)
    assert result == pytest.approx(desired, rel=xp.rtol)


def test_gradients_are_finite_at_a_zero_embedding():
    def loss(z, temperature):
        return y_aware_infonce(z, jnp.asarray(Z2), jnp.asarray(LABELS), temperature=temperature)

    for gradient in jax.jit(jax.grad(loss, (0, 1)))(jnp.asarray(Z1).at[0].set(0), 0.1):
        assert jnp.isfinite(gradient).all() and gradient.any()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((Z1, Z2[1:]), {}, "one shape"),
        ((Z1, Z2, LABELS[1:]), {}, "a row for each of 6 samples"),
        ((Z1, Z2), {"temperature": 0}, "temperature must be finite and greater than 0, got 0"),
        ((Z1, Z2, LABELS, "linear", KernelMetric().fit(LABELS)), {}, "differs"),
    ],
)
def test_errors_name_their_cause(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        y_aware_infonce(*arguments, **options)


def test_a_bad_bandwidth_is_refused_without_labels_too():
    with pytest.raises(ValueError, match="bandwidth must be finite and greater than 0"):
        y_aware_infonce(np.eye(2), np.eye(2), bandwidth=[1, -1])
