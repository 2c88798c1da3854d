"""Series to try, and the definitions as direct loops."""

import numpy as np
from scipy import signal, special, stats


def ar(n, *batch, slope=0.8, seed=0):
    noise = np.random.default_rng(seed).normal(size=(n + 100, *batch))
    return signal.lfilter([1], [1, -slope], noise, axis=0)[100:]


def henon(n):
    y = [0.1, 0.1]
    for _ in range(n + 98):
        y.append(1 - 1.4 * y[-1] ** 2 + 0.3 * y[-2])
    return np.array(y[100:])


def first_minimum(curve):
    lags = (
        k + 1
        for k in range(len(curve) - 1)
        if curve[k] < curve[k + 1] and (k == 0 or curve[k] < curve[k - 1])
    )
    return next(lags, np.nan)


def kraskov(x, y):
    dx, dy = abs(x[:, None] - x), abs(y[:, None] - y)
    reach = np.sort(np.maximum(dx, dy), axis=1)[:, 4:5]
    return (
        special.digamma([4, len(x)]).sum()
        - special.digamma([(d < reach).sum(1) for d in (dx, dy)]).sum(0).mean()
    )


def delay(y, rule):
    n, u = len(y), y - y.mean()
    r = np.correlate(u, u, "full")[n - 1 :] / (u @ u)
    if rule == "mi-gaussian":
        return first_minimum(
            [-np.log(1 - np.corrcoef(y[:-k], y[k:])[0, 1] ** 2) for k in range(1, n - 4)]
        )
    by_decay = max(1, np.argmax(r < 1 / np.e) - 1)
    if rule != "mi" or by_decay == 1:
        return np.argmax(r < 0) if rule == "ac" else by_decay
    # The draws are the library's, since they decide between equal distances.
    v = (
        stats.rankdata(y)
        + np.random.default_rng(0).integers(2**29 // n // 2, size=n, dtype=np.int32) * 2.0**-40
    )
    curve = [kraskov(v[:-k], v[k:]) for k in range(1, min(by_decay + 2, n // 10) + 1)]
    return np.fmin(
        first_minimum([np.mean(curve[max(k - 1, 0) : k + 2]) for k in range(len(curve))]), by_decay
    )


def embedded(y, m, tau):
    return np.lib.stride_tricks.sliding_window_view(y, (m - 1) * int(tau) + 1)[:, :: int(tau)]


def mardia(x, window=None, max_n=None):
    x = x - x.mean(axis=0)
    gram = x @ np.linalg.solve(x.T @ x / len(x), x.T)
    squares, gram = np.diag(gram), gram[:max_n, :max_n]
    places = np.arange(len(gram))
    apart = abs(places[:, None] - places) > (-1 if window is None else window)
    return (
        np.mean(gram[apart] ** 3),
        np.mean(squares**2),
        stats.kstest(squares, stats.chi2(x.shape[1]).cdf)[0],
    )


def false_neighbours(y, m, tau, window):
    points = embedded(y, m + 1, tau)
    distances = np.sqrt(((points[:, None, :m] - points[:, :m]) ** 2).sum(axis=2))
    places = np.arange(len(points))
    distances[(abs(places[:, None] - places) <= window) | (distances == 0)] = np.inf
    reach, gap = distances.min(axis=1), abs(points[:, m] - points[distances.argmin(axis=1), m])
    return np.mean((gap > 10 * reach) | (np.hypot(reach, gap) > 2 * y.std()))
