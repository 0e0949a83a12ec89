class Clock:
    """The time that a debug build's schedules go by. It stands still until it is set."""

    def __init__(self, folder, time):
        self.file = folder / "clock"
        self.environment = {"PENSTOCK_CLOCK": str(self.file)}
        self.set(time)

    def set(self, time):
        self.file.with_suffix(".new").write_text(time)
        self.file.with_suffix(".new").replace(self.file)
