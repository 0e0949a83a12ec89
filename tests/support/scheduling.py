"""Orders the tests so that no worker is left with a long one when the others have finished."""


def long_ones_first(items, workers):
    """xdist gives each worker an equal run of the list, and an idle one steals from the end of another's."""
    long = [item for item in items if item.get_closest_marker("long")]
    rest = [item for item in items if not item.get_closest_marker("long")]
    ordered = []
    for worker in range(workers):
        first = long[worker::workers]
        room = max(0, (len(items) - len(ordered)) // (workers - worker) - len(first))
        ordered += first + rest[:room]
        del rest[:room]
    return ordered + rest
