"""Figures as Markdown tables, and the races as a chart."""

from __future__ import annotations

import statistics
from dataclasses import dataclass
from html import escape

ROW_HEIGHT = 22
LABEL_WIDTH = 250
BAR_WIDTH = 360


@dataclass
class Race:
    title: str
    unit: str
    amount: int
    # By contender, each round's.
    seconds: dict[str, list[float]]

    def rates(self) -> dict[str, float]:
        return {name: self.amount / statistics.median(taken) for name, taken in self.seconds.items()}

    def best_peer(self) -> float:
        return max(rate for name, rate in self.rates().items() if not is_ours(name))

    def table(self) -> str:
        head = f"### {self.title}\n\n| | {self.unit}/s | To the best peer | Seconds |\n|---|--:|--:|---|\n"
        return head + "".join(
            f"| {name} | {round(rate, -2):,.0f} | {rate / self.best_peer():.2f} | {listed(self.seconds[name])} |\n"
            for name, rate in self.rates().items()
        )


def is_ours(contender: str) -> bool:
    return contender.startswith("Penstock")


def listed(figures: list[float]) -> str:
    return ", ".join(f"{figure:.2f}" for figure in figures)


def figure(what: str, rounds: list[float]) -> str:
    return f"- {what}: {statistics.median(rounds):,.1f} ({listed(rounds)})"


def chart(races: list[Race]) -> str:
    """Every bar is a ratio to its race's best peer, on one scale."""
    longest = max(rate / race.best_peer() for race in races for rate in race.rates().values())
    shapes, top = [], 8
    for race in races:
        shapes.append(f'<text x="12" y="{top + 16}" font-weight="600">{escape(race.title)}</text>')
        for name, rate in race.rates().items():
            top += ROW_HEIGHT
            ratio, colour = rate / race.best_peer(), "#0e7490" if is_ours(name) else "#a8b0ba"
            width = BAR_WIDTH * ratio / longest
            shapes += [
                f'<text x="{LABEL_WIDTH - 8}" y="{top + 15}" text-anchor="end">{escape(name)}</text>',
                f'<rect x="{LABEL_WIDTH}" y="{top + 3}" width="{width:.1f}" height="16" fill="{colour}"/>',
                f'<text x="{LABEL_WIDTH + width + 6:.1f}" y="{top + 15}">{ratio:.2f}</text>',
            ]
        top += ROW_HEIGHT + 12
    size = f'width="{LABEL_WIDTH + BAR_WIDTH + 50}" height="{top}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#1f2933">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
