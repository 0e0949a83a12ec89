"""Work that goes on beside a test."""

import threading


class InThread:
    """Calls `run` for as long as the `with` block lasts. It ends once `stopping` is set, and leaves its `failure`."""

    failure = None

    def __enter__(self):
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self.run)
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.thread.join()
        if self.failure:
            raise self.failure
