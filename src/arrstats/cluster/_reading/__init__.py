"""What a fitted summary tells. `_methods` forwards to the rest."""
