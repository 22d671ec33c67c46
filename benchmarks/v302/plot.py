"""The precision-recall plot, as SVG."""

from collections.abc import Sequence
from html import escape

from engramlint.engine.settings import KEYS

from .product import CURVE_FROM, Scores
from .tally import tally
from .trials import Case

_LEFT, _TOP, _WIDTH, _HEIGHT = 60, 20, 460, 300
_LEGEND = _LEFT + _WIDTH + 16
_COLOURS = ("#0b6bcb", "#c2410c", "#15803d", "#7e22ce")
DEFAULT_THRESHOLD = KEYS["evolve.threshold"].default


def _point(cases: Sequence[Case], scores: Scores, threshold: float) -> tuple[float, float]:
    counts = tally(cases, {pair for pair, score in scores.items() if score >= threshold})
    return round(_LEFT + counts.recall * _WIDTH, 1), round(_TOP + (1 - counts.precision) * _HEIGHT, 1)


def svg(curves: dict[str, tuple[Sequence[Case], Scores]]) -> str:
    """A curve for each name, with a dot at the default threshold."""
    parts = ['<rect width="760" height="370" fill="white"/>']
    for step in range(0, 101, 20):
        x, y = _LEFT + step * _WIDTH / 100, _TOP + _HEIGHT - step * _HEIGHT / 100
        parts += [
            f'<path d="M{x} {_TOP}v{_HEIGHT}M{_LEFT} {y}h{_WIDTH}" stroke="#ddd"/>',
            f'<text x="{x}" y="{_TOP + _HEIGHT + 18}" text-anchor="middle">{step}%</text>',
            f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{step}%</text>',
        ]
    parts.append(f'<text x="{_LEFT + _WIDTH / 2}" y="360" text-anchor="middle">recall</text>')
    upright = f"translate(14 {_TOP + _HEIGHT / 2}) rotate(-90)"
    parts.append(f'<text transform="{upright}" text-anchor="middle">precision</text>')
    for number, (name, (cases, scores)) in enumerate(curves.items()):
        colour = _COLOURS[number % len(_COLOURS)]
        thresholds = sorted({score for score in scores.values() if score >= CURVE_FROM}, reverse=True)
        points = " ".join("{},{}".format(*_point(cases, scores, threshold)) for threshold in thresholds)
        x, y = _point(cases, scores, DEFAULT_THRESHOLD)
        parts += [
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>',
            f'<circle cx="{x}" cy="{y}" r="5" fill="{colour}"/>',
            f'<text x="{_LEGEND}" y="{_TOP + 14 + 22 * number}" fill="{colour}">{escape(name)}</text>',
        ]
    head = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 370" style="font: 13px sans-serif">'
    return "\n".join([head, *parts, "</svg>\n"])
