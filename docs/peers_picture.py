"""Draws peers.png from performance.md. Run it from the checkout: python -m docs.peers_picture"""

from pathlib import Path

from matplotlib.figure import Figure

PAGE = Path(__file__).with_name("performance.md")


def cells(title: str) -> list[str]:
    row = next(line for line in PAGE.read_text("utf-8").splitlines() if line.startswith(title))
    return [cell.strip(" `") for cell in row.split("|")[2:-1]]


def main() -> None:
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    rows = map(cells, ("| | `default`", "| Success AUC", "| Mean `update`"))
    for name, auc, time in zip(*rows, strict=True):
        point = float(time.split()[0]), float(auc)
        axes.plot(*point, "o", color="#1f66c1" if name == "default" else "#8a8f98")
        axes.annotate(name, point, (6, 4), textcoords="offset points")
    axes.set(xlabel="Mean update on one thread (ms)", ylabel="Success AUC", xscale="log")
    axes.set_xticks([1, 2, 5, 10, 20], ["1", "2", "5", "10", "20"])
    axes.minorticks_off()
    axes.margins(0.2)
    axes.grid(alpha=0.3)
    figure.savefig(PAGE.with_name("peers.png"))


if __name__ == "__main__":
    main()
