"""Flags that several commands share."""

import argparse
import math
from datetime import UTC, date, datetime

from engramlint.archive.dates import parse_date


def day(text: str) -> date:
    try:
        return parse_date(text, period_end=True)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"`{text}` {error}") from None


def seconds(text: str) -> float:
    try:
        if math.isfinite(number := float(text)) and number >= 0:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"`{text}` is not a number of seconds, such as 30")


def selectors(text: str) -> list[str]:
    return text.replace(",", " ").split()


def add_today(parser: argparse.ArgumentParser) -> None:
    today = datetime.now(UTC).date()
    parser.add_argument(
        "--today",
        type=day,
        default=today,
        metavar="YYYY-MM-DD",
        help="act as on this day (default: today in UTC)",
    )


def add_budget(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--budget", type=seconds, metavar="SECONDS", help="stop scoring after this long")


def add_data_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
