"""Print results as Markdown, a line as soon as it is measured."""


def print_table(title, heads, lines):
    print(f"\n## {title}\n\n| {' | '.join(heads)} |\n|{'---|' * len(heads)}", flush=True)
    for cells in lines:
        print(f"| {' | '.join(map(_written, cells))} |", flush=True)


def _written(cell):
    if isinstance(cell, float):
        return f"{cell:.1f}" if cell >= 1 else f"{cell:#.2g}"
    return f"{cell:,}" if isinstance(cell, int) else cell
