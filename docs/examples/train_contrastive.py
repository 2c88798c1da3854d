"""Train a small JAX encoder with the y-aware loss, so that its embeddings follow a label."""

import jax
import jax.numpy as jnp

from arrstats import density, distance

FEATURES, HIDDEN, EMBEDDING, BATCH = 20, 32, 4, 128


def draw(key):
    """Samples in which two features follow an age, and all the others are nuisance."""
    ages, nuisance = jax.random.split(key)
    age = jax.random.uniform(ages, (BATCH,), minval=20, maxval=80)
    x = jax.random.normal(nuisance, (BATCH, FEATURES))
    return x.at[:, 0].set((age - 50) / 17).at[:, 1].set(jnp.sin(age / 10)), age


def encode(layers, x):
    return jnp.tanh(x @ layers[0]) @ layers[1]


def loss(layers, key):
    data, noise = jax.random.split(key)
    x, age = draw(data)
    views = encode(layers, x + 0.1 * jax.random.normal(noise, (2, *x.shape)))
    return density.y_aware_infonce(views[0], views[1], age, bandwidth=3.0**2)


@jax.jit
def step(layers, key):
    value, slopes = jax.value_and_grad(loss)(layers, key)
    return jax.tree.map(lambda layer, slope: layer - 0.1 * slope, layers, slopes), value


def neighbour_gap(layers, key):
    """The mean difference in age between each new sample and its nearest embedding."""
    x, age = draw(key)
    apart = distance.pairwise(encode(layers, x), metric="cosine") + 9 * jnp.eye(BATCH)
    return float(jnp.abs(age - age[apart.argmin(axis=1)]).mean())


def main():
    first, second, held_out, *keys = jax.random.split(jax.random.key(0), 603)
    layers = [
        jax.random.normal(first, (FEATURES, HIDDEN)) / FEATURES**0.5,
        jax.random.normal(second, (HIDDEN, EMBEDDING)) / HIDDEN**0.5,
    ]
    gaps = [neighbour_gap(layers, held_out)]
    for count, key in enumerate(keys):
        layers, value = step(layers, key)
        if count % 100 == 0:
            print(f"step {count:3}: loss {value:.3f}")
    gaps.append(neighbour_gap(layers, held_out))
    print("Years to the nearest neighbour: {:.1f} before, {:.1f} after".format(*gaps))
    return gaps


if __name__ == "__main__":
    main()
