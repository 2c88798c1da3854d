"""Letters that show which of several things differ."""

from collections.abc import Hashable, Iterable, Sequence
from string import ascii_letters


def compact_letter_display(
    significant_pairs: Iterable[Sequence[Hashable]], sorted_names: Iterable[Hashable]
) -> list[str]:
    """Letters for each name, such that two names share one exactly if they do not differ.

    Parameters
    ----------
    significant_pairs : iterable of pairs
        The names that differ, in either order.
    sorted_names : iterable
        All names, best first. After "z" and "Z" the letters go on as "a1".

    Examples
    --------
    >>> sequential.compact_letter_display([("new", "old")], ["new", "tuned", "old"])
    ['a', 'ab', 'b']
    """
    names = list(sorted_names)
    places = {name: place for place, name in enumerate(names)}
    if len(places) < len(names):
        raise ValueError(f"The names must all differ, got {names}.")
    groups = {frozenset(places.values())}
    for pair in significant_pairs:
        if len(pair) != 2 or pair[0] == pair[1] or any(name not in places for name in pair):
            raise ValueError(f"Each significant pair must hold two of the names, got {pair!r}.")
        apart = {places[name] for name in pair}
        whole = {group for group in groups if apart <= group}
        halves = {group - {place} for group in whole for place in apart}
        groups = groups - whole | halves
        groups -= {half for half in halves if any(half < group for group in groups)}
    ordered = sorted(map(sorted, groups), key=lambda group: (group[:1], -len(group), group))
    letters = [ascii_letters[k % 52] + str(k // 52 or "") for k in range(len(ordered))]
    return [
        "".join(letter for letter, group in zip(letters, ordered, strict=True) if place in group)
        for place in range(len(names))
    ]
