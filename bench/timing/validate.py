"""Prints predicted against measured times: `python bench/timing/validate.py [--held-out]`."""

import argparse
import itertools
import math
from pathlib import Path

import fit
import numpy as np
import textbook
from ladders import estimate, predict, read_rows

PLOT = Path(__file__).parents[2] / "docs" / "reference" / "timing-scatter.svg"
SHORT_US = 20
COLOURS = {
    "Ascend C ladders": "#1f6feb",
    "Triton ladders": "#d97706",
    "vendor operators": "#9ca3af",
}


def error(row, time_us):
    return abs(time_us / row.time_us - 1)


def by_ladder(pairs):
    groups = itertools.groupby(pairs, lambda pair: pair[0].ladder)
    return {ladder: list(group) for ladder, group in groups}


def regret(pairs):
    """Return how much slower the rung predicted fastest is than the fastest, and the limit."""
    if len({str(row.shape) for row, _ in pairs}) == len(pairs) or not pairs[0][0].shape:
        return None
    same_work = [pair for pair in pairs if pair[0].shape == pairs[0][0].shape]
    fastest = min(row.time_us for row, _ in same_work)
    chosen = min(same_work, key=lambda pair: pair[1])[0]
    return chosen.time_us / fastest - 1, 0.10 if fastest < SHORT_US else 0.03


def summary(pairs):
    """Return the median of the ladders' median errors, and the 90th percentile of the rows'."""
    medians = [np.median([error(*pair) for pair in ladder]) for ladder in by_ladder(pairs).values()]
    return np.median(medians), np.percentile([error(*pair) for pair in pairs], 90)


def print_ladders(title, pairs):
    print(f"\n{title}\n{'ladder':26} rows  median   worst  regret of the predicted best")
    for name, ladder in by_ladder(pairs).items():
        errors = [error(*pair) for pair in ladder]
        choice = "{:.1%} (limit {:.0%})".format(*regret(ladder)) if regret(ladder) else "-"
        print(f"{name:26} {len(ladder):4} {np.median(errors):7.1%} {max(errors):7.1%}  {choice}")
    print("median of medians {:.1%}, 90th percentile of rows {:.1%}".format(*summary(pairs)))


def held_out():
    """Predict each ladder with constants that were fitted, from the priors, on all the others."""
    rows = fit.fitted_rows()
    for name in dict.fromkeys(row.ladder for row in rows):
        logs = fit.fit([row for row in rows if row.ladder != name], fit.PRIORS, steps=3)
        unseen = [row for row in rows if row.ladder == name]
        for row, residual in zip(unseen, fit.residuals(unseen, logs), strict=True):
            yield row, row.time_us * math.exp(residual)


def print_operators(pairs):
    print("\nTextbook kernels against the vendor's operators\nSoC    rows  median  90th percentile")
    for soc in sorted({row.soc for row, _ in pairs}):
        errors = [error(*pair) for pair in pairs if pair[0].soc == soc]
        print(f"{soc:6} {len(errors):4} {np.median(errors):7.1%} {np.percentile(errors, 90):7.1%}")
        for op in sorted({row.op for row, _ in pairs if row.soc == soc}):
            ratios = [
                time / row.time_us - 1 for row, time in pairs if (row.soc, row.op) == (soc, op)
            ]
            print(f"    {op:22} median signed error {np.median(ratios):+.0%}")


def ratio_range(pairs):
    """Return where nine in ten of the ratios of measured to predicted time lie."""
    return np.percentile([row.time_us / time for row, time in pairs], [5, 95])


def print_range(kind, groups):
    """Judge each ladder or operator by the range of all the others."""
    covered = []
    for name, group in groups.items():
        low, high = ratio_range([pair for key in groups if key != name for pair in groups[key]])
        covered += [low <= row.time_us / time <= high for row, time in group]
    low, high = ratio_range(itertools.chain(*groups.values()))
    print(f"\nRange of {kind}: {low:.2f} to {high:.2f}; held out, it covers {np.mean(covered):.0%}")


def scatter(series):
    """Draw predicted against measured on log axes from 0.1 us to 10 ms, as SVG."""

    def place(time_us):
        return 80 * (math.log10(time_us) + 1)

    parts = ['<path d="M60 410 L460 10" stroke="#6b7280" stroke-dasharray="4"/>']
    for power in range(-1, 5):
        at, label = place(10**power), f"{10**power:g}"
        parts.append(f'<path d="M{60 + at} 10 V410 M60 {410 - at} H460" stroke="#e5e7eb"/>')
        parts.append(f'<text x="{60 + at}" y="426" text-anchor="middle">{label}</text>')
        parts.append(f'<text x="54" y="{414 - at}" text-anchor="end">{label}</text>')
    for index, (name, pairs) in reversed(list(enumerate(series.items()))):
        points = [(60 + place(row.time_us), 410 - place(time)) for row, time in pairs if time < 1e4]
        dots = "".join(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3"/>' for x, y in points)
        legend = f'<text x="72" y="{30 + 16 * index}">{name}</text>'
        parts.append(f'<g fill="{COLOURS[name]}">{dots}{legend}</g>')
    parts.append('<text x="260" y="446" text-anchor="middle">measured, us</text>')
    parts.append('<text transform="translate(14 250) rotate(-90)">predicted, us</text>')
    head = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 490 456" '
    head += 'font-family="sans-serif" font-size="12">'
    return "\n".join([head, '<rect width="490" height="456" fill="white"/>', *parts, "</svg>\n"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", action="store_true", help="also refit without each ladder")
    options = parser.parse_args()
    ladders = [(row, predict(row, row.soc_with())) for row in read_rows("ladders.csv")]
    operators = [
        (row, estimate(row, row.soc_with(), textbook.launch).time_us)
        for row in read_rows("operators.csv")
    ]
    series = {
        "Ascend C ladders": [
            pair for pair in ladders if pair[0].impl in fit.FITTED_IMPLEMENTATIONS
        ],
        "Triton ladders": [pair for pair in ladders if pair[0].impl == "triton"],
        "vendor operators": operators,
    }
    print_ladders("Ascend C and C API ladders", series["Ascend C ladders"])
    print_ladders("Triton ladders, which the fit does not see", series["Triton ladders"])
    print_operators(operators)
    guessed = by_ladder(series["Triton ladders"])
    for pair in operators:
        guessed.setdefault(pair[0].op, []).append(pair)
    print_range("stand-ins", guessed)
    PLOT.write_text(scatter(series), encoding="utf-8")
    if options.held_out:
        unseen = list(held_out())
        print_ladders("Each ladder left out of the fit", unseen)
        print_range("validated kernels", by_ladder(unseen))


if __name__ == "__main__":
    main()
