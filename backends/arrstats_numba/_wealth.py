"""Wealth, pair by pair. It is multiplied out over short blocks, then kept as a logarithm."""

from collections.abc import Callable
from math import exp, inf, log
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._bets import (
    BIN_SLACK,
    EFFECTS,
    NEWTON_STEPS,
    guessed_stake,
    is_ahead,
    learnt_stake,
    newton_step,
    sum_terms,
    tilted_factor,
)
from arrstats._primitives._wealth import SUMS, Rule, log_wealth
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import cut_rows, rows_of
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, add_lanes, element, load, put, store, widen
from arrstats_numba._launch import Plan, cpu_kernel, stage_of
from arrstats_numba._sorting import bisect

_BLOCK = 64  # pairs, whose factors cannot overflow or underflow
_STAGE = 20_000_000  # nanoseconds of one row, after which Ctrl-C can act


@cpu_kernel(log_wealth, batched=False)
def plan(shapes: tuple[Shape, ...], dtype: DType, rule: Rule) -> Plan:
    (rows, n), fields = shapes[0], shapes[2][1]
    cost = {"grid": 10 * fields, "tilt": 100 * fields}.get(rule.kind, 20)
    span = min(max(_STAGE // cost, 1), n)
    length, parts = cut_rows(rows, 300 + span * cost)
    results, held = (((rows, n), dtype), (shapes[2], dtype)), ((shapes[2], np.float64),)
    variant, stages = (_ADVANCE[rule.kind], rule.factor), (parts,) * -(-n // span)
    room = shapes[5][1] if rule.kind == "grid" else 3 * fields
    return Plan(build, variant, (rule.parameters, span, length, room), stages, results, held)


def build(advance: Any, factor: Any) -> Callable[..., None]:
    def gamble(
        arrays: Arrays,
        parameters: Values,
        span: int,
        length: int,
        room: int,
        path: Array,
        final: Array,
        held: Array,
        part: int,
    ) -> None:
        (stage, part), n, fields = stage_of(part), path.shape[1], final.shape[1]
        state, scratch = np.empty(fields), np.empty(room)
        for row in rows_of(len(path), length, part):
            for k in range(fields):
                state[k] = held[row, k] if stage else arrays[2][row, k]
            ends = row * n + stage * span, row * n + min((stage + 1) * span, n)
            advance(factor, arrays, parameters, ends, state, scratch, path)
            for k in range(fields):
                final[row, k] = held[row, k] = state[k]

    return gamble


@inlined
def _with_pair(sums: Values, x: float, y: float) -> Values:
    a, b, c, d = sum_terms(x, y)
    return sums[0] + a, sums[1] + b, sums[2] + c, sums[3] + d


@helper
def _by_sums(
    factor: Any, arrays: Arrays, parameters: Values, ends: Any, state: Array, _: Array, path: Array
) -> None:
    sums, wealth = (state[0], state[1], state[2], state[3]), state[SUMS]
    for t in range(ends[0], ends[1]):
        x, y = element(arrays[0], t), element(arrays[1], t)
        if x == x:
            wealth, sums = (
                wealth + np.log(factor(xp, sums, x, y, parameters)),
                _with_pair(sums, x, y),
            )
        put(path, t, wealth)
    state[0], state[1], state[2], state[3] = sums
    state[SUMS] = wealth


@helper
def _by_mixture(
    _: Any, arrays: Arrays, parameters: Values, ends: Any, state: Array, scratch: Array, path: Array
) -> None:
    sums, count = (state[0], state[1], state[2], state[3]), len(EFFECTS) + 1
    for k in range(len(EFFECTS)):
        scratch[k] = EFFECTS[k]
    effects = load(scratch, 0), load(scratch, LANES)
    for start in range(ends[0], ends[1], _BLOCK):
        most = -inf
        for k in range(count):
            most = max(most, state[SUMS + k])
        weights = xp.exp(load(state, SUMS) - most), xp.exp(load(state, SUMS + LANES) - most)
        weight, low, high, learnt = exp(state[-1] - most), widen(1.0), widen(1.0), 1.0
        for t in range(start, min(start + _BLOCK, ends[1])):
            x, y = element(arrays[0], t), element(arrays[1], t)
            if x == x:
                low = low * (1.0 + guessed_stake(xp, sums, effects[0]) * (y - x))
                high = high * (1.0 + guessed_stake(xp, sums, effects[1]) * (y - x))
                learnt, sums = (
                    learnt * (1.0 + learnt_stake(xp, sums) * (y - x)),
                    _with_pair(sums, x, y),
                )
            put(
                path,
                t,
                most + log(add_lanes(weights[0] * low + weights[1] * high) + weight * learnt),
            )
        store(scratch, 0, low)
        store(scratch, LANES, high)
        scratch[count - 1] = learnt
        for k in range(count):
            state[SUMS + k] += log(scratch[k])
    state[0], state[1], state[2], state[3] = sums


@inlined
def _fold_levels(push: Any, total: Values, levels: Arrays, parameters: Values) -> Values:
    scores, counts = levels
    for k in range(len(scores)):
        item = element(scores, k), element(counts, k), element(counts, len(scores) + k)
        total = push(xp, total, item, parameters)
    return total


@inlined
def _bin(scores: Array, score: float) -> int:
    return bisect(scores, 1, len(scores) - 1, score + BIN_SLACK, True)


@helper
def _by_tilt(
    _: Any, arrays: Arrays, parameters: Values, ends: Any, state: Array, scratch: Array, path: Array
) -> None:
    scores, k = arrays[3], len(arrays[3])
    extremes = element(scores, 0), element(scores, k - 1)
    for t in range(ends[0], ends[1]):
        x, y = element(arrays[0], t), element(arrays[1], t)
        if x == x:
            if is_ahead(_fold_levels, (scores, state), parameters[0]):
                line = 0.0, 0.0
                for _step in range(NEWTON_STEPS):
                    line, before = (
                        newton_step(xp, _fold_levels, (scores, state), extremes, line),
                        line,
                    )
                    if abs(line[0] - before[0]) + abs(line[1] - before[1]) < 1e-13:
                        break
                state[-1] += log(tilted_factor(xp, line, x, y))
            state[_bin(scores, x)] += 1
            state[k + _bin(scores, y)] += 1
        put(path, t, state[-1])


@helper
def _by_grid(
    _: Any, arrays: Arrays, parameters: Values, ends: Any, state: Array, weights: Array, path: Array
) -> None:
    """`weights` are of the differences. The best stake is a few steps from the last, uphill."""
    scores, differences, gains = arrays[3], arrays[4], arrays[5]
    k, width, rising = len(scores), gains.shape[1], 0
    for at in range(width):
        weights[at] = 0
    for i in range(k):
        for j in range(k):
            weights[differences[i, j]] += state[i] * state[k + j]
    for t in range(ends[0], ends[1]):
        x, y = element(arrays[0], t), element(arrays[1], t)
        if x == x:
            if is_ahead(_fold_levels, (scores, state), parameters[0]):
                while rising < len(gains) and _gain(gains, weights, rising) > 0:
                    rising += 1
                while rising > 0 and _gain(gains, weights, rising - 1) <= 0:
                    rising -= 1
                state[-1] += log(1 + (rising + 0.5) / (len(gains) + 1) * (y - x))
            i, j = _bin(scores, x), _bin(scores, y)
            for other in range(k):
                weights[np.uint32(differences[i, other])] += state[k + other]
            state[i] += 1
            for other in range(k):
                weights[np.uint32(differences[other, j])] += state[other]
            state[k + j] += 1
        put(path, t, state[-1])


@inlined
def _gain(gains: Array, weights: Array, stake: int) -> float:
    total = widen(0.0)
    for at in range(0, gains.shape[1], LANES):
        total = total + load(weights, at) * load(gains, stake * gains.shape[1] + at)
    return add_lanes(total)


_ADVANCE = {"mixture": _by_mixture, "sums": _by_sums, "grid": _by_grid, "tilt": _by_tilt}
