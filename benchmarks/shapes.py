"""Files as people have them, each against the plain file of its size."""

from benchmarks.bench import Row, peak, seconds, times

PDF = "html,pdf,json"
LABEL_MEGABYTES = 50_000 * 500 * 4 / 1e6


def against(bench, work, shaped, plain, most):
    ours, theirs = bench.in_turn(shaped, plain)
    yield Row(work, f"times the plain run, of {seconds(theirs):.1f} s", times(ours, theirs), most)


def json_lines(bench):
    shaped = bench.report(bench.data("json_lines") / "rows.jsonl")
    return against(
        bench, "1M rows of JSON Lines, text ids", shaped, bench.report(bench.usual()), 1.5
    )


def joined(bench):
    folder = bench.data("joined")
    shaped = bench.report(folder / "scores.csv", "--labels", folder / "truth.csv")
    return against(bench, "Two shuffled files, text ids", shaped, bench.report(bench.usual()), 1.5)


def design(bench):
    options = ("--weight", "w", "--group", "customer", "--slice", "region")
    shaped = bench.report(bench.data("design") / "rows.csv", *options)
    return against(bench, "Weights, groups and 20 slices", shaped, bench.report(bench.usual()), 2)


def sliced_classes(bench):
    file = bench.data("sliced_classes") / "rows.parquet"
    shaped = bench.report(file, "--slice", "region")
    return against(bench, "100 classes by 50 slices", shaped, bench.report(file), 1.5)


def twelve(bench):
    files = sorted(bench.data("twelve").iterdir())
    shaped, plain = (bench.report(*own, formats=PDF) for own in (files, files[:1]))
    return against(bench, "12 models with the PDF", shaped, plain, 2.5)


def unused_columns(bench):
    shaped = bench.report(bench.data("unused_columns") / "rows.parquet")
    plain = bench.report(bench.data("1000000-0.01.parquet"))
    return against(bench, "100 unused columns in Parquet", shaped, plain, 1.2)


def labels(bench):
    shaped = bench.report(bench.data("labels") / "rows.npz")
    runs, plain = bench.in_turn(shaped, bench.report(bench.usual()))
    yield Row("500 labels by 50,000 rows", "seconds", [run.seconds for run in runs])
    yield Row("500 labels by 50,000 rows", "times 1M plain rows", times(runs, plain), 8)
    yield Row(
        "500 labels by 50,000 rows", "memory, times the matrix", peak(runs) / LABEL_MEGABYTES, 4
    )


def long_tail(bench):
    (runs,) = bench.in_turn(bench.report(bench.data("long_tail") / "rows.csv"))
    yield Row("5,000 classes by 50,000 rows", "seconds", [run.seconds for run in runs])
    size = (bench.output / "report.json").stat().st_size / 1e6
    yield Row("5,000 classes by 50,000 rows", "MB of JSON", size)


def growth(bench):
    """No analysis may grow faster than its rows."""
    folder = bench.data("growth")
    for work, name, options in (
        ("5 folds", "rows", ["--fold", "part"]),
        ("5 runs", "runs", []),
        ("5 data sets", "rows", ["--dataset-column", "part"]),
        ("--discover", "rows", ["--discover"]),
        ("--time", "rows", ["--time", "day"]),
    ):
        files = (folder / f"{name}-{rows}.parquet" for rows in (500_000, 5_000_000))
        small, large = bench.in_turn(*(bench.report(f, *options, formats="json") for f in files))
        yield Row(
            f"{work}, 5M rows", f"times 500,000, of {seconds(small):.1f} s", times(large, small), 10
        )
        yield Row(
            f"{work}, 5M rows", f"memory, times {peak(small):.0f} MB", peak(large) / peak(small), 10
        )


CASES = (
    json_lines,
    joined,
    design,
    sliced_classes,
    twelve,
    unused_columns,
    labels,
    long_tail,
    growth,
)
