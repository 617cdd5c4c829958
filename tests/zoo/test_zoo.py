"""The zoo: its ranking, what it redoes, and how it survives."""

import csv
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
import pypdfium2
import pytest
from scipy import special
from sklearn.metrics import average_precision_score

import reportgen
from reportgen.zoo.store import product_digest
from tests.support import ROOT, SAMPLES, calibrated, evaluate, run, slow, write
from tests.zoo.trees import PATTERN, plant

Y, P = calibrated(0, rows=3000, base_rate=0.05, separation=2.5)
ZOO = "zoo zoo -f json"


def save(name, blur=0.0, seed=0, rows=slice(None)):
    noise = np.random.default_rng(seed).normal(size=len(Y))
    scores = special.expit(special.logit(P) + blur * noise)
    frame = pd.DataFrame({"id": np.arange(len(Y)), "truth": Y, "score": scores})[rows]
    Path("zoo", name).parent.mkdir(parents=True, exist_ok=True)
    frame.sample(frac=1, random_state=seed).to_csv(Path("zoo", name), index=False)
    return average_precision_score(frame["truth"], frame["score"])


def save_many(count):
    for seed in range(count):
        save(f"m{seed:02}.csv", blur=seed / 4, seed=seed)


def board(folder="report"):
    return json.loads(Path(folder, "zoo.json").read_text("utf-8"))


def site(folder="report"):
    found = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != "lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def ran(*arguments):
    return int(run(*arguments).stdout.split(" reported, ")[1].split()[0])


def start(arguments):
    command = [sys.executable, "-m", "reportgen", *arguments.split()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command, start_new_session=True, **quiet)


def wait_until(condition):
    deadline = time.monotonic() + 120  # only so that a hang ends
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def has_a_report(folder="report"):
    return any(Path(folder).glob("models/*/report.json"))


@pytest.mark.usefixtures("only_the_index_draws")
def test_the_sample_zoo_is_a_site_with_a_live_table(browser):
    result = run("zoo -f html --cards", SAMPLES / "zoo")
    assert (result.exit_code, result.stderr) == (0, "")
    assert "Ranking by accuracy would have picked boosted_trees" in result.stdout
    assert "Boosted trees" in Path("report/models/boosted_trees/card.md").read_text("utf-8")
    assert not any(str(SAMPLES).encode() in content for content in site().values())
    assert run("render report/zoo.json -o again -f html").exit_code == 0
    assert site("again").items() <= site().items()

    def names():
        return page.locator("tbody tr:visible th > a").all_inner_texts()

    ranked = [model["name"] for model in board()["models"]]
    for scripts in (False, True):
        page, errors = browser.new_page(java_script_enabled=scripts), []
        page.on("pageerror", errors.append)
        page.goto(Path("report/index.html").absolute().as_uri())
        assert names() == ranked
        assert page.locator(".controls").is_visible() == scripts
    page.get_by_role("button", name="Recall").press("Enter")
    by_recall = sorted(board()["models"], key=lambda model: -model["metrics"]["recall"]["value"])
    assert names() == [model["name"] for model in by_recall]
    page.get_by_label("Find a model").fill("LOGISTIC")
    assert sorted(names()) == ["logistic", "logistic_balanced"]
    page.get_by_label("Only the chosen model").check()
    assert names() == [] == errors
    page.get_by_label("Find a model").fill("")
    page.get_by_role("link", name="forest").click()
    assert page.title() == "Evaluation of forest"


def test_a_zoo_makes_its_pdfs_by_default():
    write("zoo/a.csv", "truth,pred / normal,normal / normal,fraud / fraud,fraud")
    result = run("zoo zoo --cards")
    assert (result.exit_code, result.stderr) == (0, "")
    assert {"models/a/report.pdf", "models/a/card.pdf"} <= site().keys()
    assert not any(bytes(Path.cwd()) in content for content in site().values())
    with pypdfium2.PdfDocument("report/index.pdf") as document:
        words = document[1].get_textpage().get_text_range().split()
    assert "Baseline: always ‘normal’" in " ".join(words)
    assert run("render report/zoo.json -o again").exit_code == 0
    assert "index.pdf" in site("again") and site("again").items() <= site().items()


@pytest.mark.usefixtures("without_workers")
def test_ranks_ties_and_groups():
    areas = {
        "best": save("best.csv"),
        "twin": save("twin.csv", 0.1, 3),
        "poor": save("poor.csv", 4, 2),
    }
    save("elsewhere.csv", rows=slice(2000))
    pd.DataFrame({"id": np.arange(3000), "truth": Y, "pred": 0}).to_csv("zoo/labels_only.csv")
    pd.read_csv("zoo/best.csv").to_parquet("zoo/copy.parquet")

    assert reportgen.build_zoo("zoo", format="json")["groups"][0]["rank_by"] == "mcc"  # all have it
    result = reportgen.build_zoo("zoo", format="json", rank_by="average_precision")

    assert result == board()
    found = {model["name"]: model for model in result["models"]}
    assert {
        name: found[name]["metrics"]["average_precision"]["value"] for name in areas
    } == pytest.approx(areas)
    assert found["best"]["rank"] == found["copy"]["rank"]
    assert {name: (own["group"], own["tied_with_best"]) for name, own in found.items()} == {
        **dict.fromkeys(["best", "copy", "twin"], (0, True)),
        **dict.fromkeys(["poor", "labels_only"], (0, False)),
        "elsewhere": (1, True),
    }
    assert [found[name]["rank"] for name in ("poor", "labels_only", "elsewhere")] == [4, None, 1]
    group = result["groups"][0]
    assert group["baseline"]["accuracy"]["value"] == pytest.approx(1 - Y.mean())
    # The same paired test as in a report, though each file has its rows in another order.
    pair = evaluate([next(Path("zoo").glob(f"{name}.*")) for name in (group["best"], "poor")])
    (expected,) = (
        c["difference"] for c in pair["comparisons"] if c["metric"] == "average_precision"
    )
    assert found["poor"]["behind_best"] == pytest.approx(expected)


@pytest.mark.usefixtures("without_workers")
def test_the_metric_to_rank_by():
    save_many(2)
    run(ZOO, "--rank-by log_loss")
    assert [(g["rank_by"], g["best"]) for g in board()["groups"]] == [("log_loss", "m00")]
    run(ZOO, "--positive 0")
    assert board()["groups"][0]["rank_by"] == "roc_auc"
    assert "Did you mean 'recall'" in run(ZOO, "--rank-by recal").stderr
    for name in ("m00", "m01"):
        write(f"zoo/{name}.csv", "truth,pred / a,a / b,b / c,a")
    run(ZOO)
    assert board()["groups"][0]["rank_by"] == "accuracy"


@pytest.mark.usefixtures("without_workers")
def test_only_what_changed_is_redone_and_only_our_files_are_removed(monkeypatch):
    save_many(3)
    assert ran(ZOO) == 3
    whole = site()
    Path("zoo/m00.csv").touch()
    assert ran(ZOO) == ran(ZOO, "--rank-by f1") == ran(ZOO) == 0

    Path("report/models/m01/report.json").unlink()
    assert ran(ZOO) == 1
    for record in Path("report/.reportgen").glob("*.json"):
        record.write_bytes(record.read_bytes().replace(b"0.", b"1."))
    assert ran(ZOO) == 3
    assert site() == whole

    save("m02.csv", blur=3)
    assert ran(ZOO) == 1
    assert ran(ZOO, "--threshold 0.2") == 3
    write("report/models/m01/mine.txt", "keep me")
    for name in ("m01", "m02"):
        Path(f"zoo/{name}.csv").unlink()
    assert ran(ZOO, "--threshold 0.2") == 0
    assert [model["name"] for model in board()["models"]] == ["m00"]
    assert {name for name in site() if name.startswith("models")} == {
        "models/m00/report.json",
        "models/m01/mine.txt",
    }

    monkeypatch.setattr("reportgen.zoo.build.product_digest", lambda: "another version")
    assert (
        "another version" in run(ZOO, "--threshold 0.2").stderr
    )  # redone, by a worker that differs


@pytest.mark.usefixtures("without_figures", "without_workers")
def test_an_unreadable_model_costs_only_itself():
    save_many(2)
    write("zoo/broken.csv", "truth,score / 1,high / 0,.2 / 1,.4")
    write("zoo/two/a.csv", "x"), write("zoo/two/b.csv", "x")

    result = run("zoo zoo -f html")

    assert result.exit_code == 3 and len(board()["models"]) == 2
    broken, two = board()["failures"]
    assert broken["message"].startswith("broken.csv, column 'score', line 2")
    assert "predictions.csv" in two["message"]
    assert "is not a number" in Path("report/index.html").read_text("utf-8")


@pytest.mark.usefixtures("without_figures", "without_workers")
def test_odd_names_stay_inside_the_folder_and_out_of_formulas():
    names = [
        "=1+1.csv",
        "a.csv",
        "a.tsv",
        "A.csv",
        "con.csv",
        "x ../p.csv",
        "<b>모델#?.csv",
        "긴" * 80 + ".csv",
    ]
    for name in names:
        save(name)

    assert run("zoo zoo -f html").exit_code == 0

    assert {path.name for path in Path().iterdir()} == {"zoo", "report"}
    assert len({path.name.casefold() for path in Path("report/models").iterdir()}) == len(names)
    with Path("report/leaderboard.csv").open(encoding="utf-8") as table:
        assert "'=1+1" in [row["name"] for row in csv.DictReader(table)]
    assert "<b>모델" not in Path("report/index.html").read_text("utf-8")


@pytest.mark.usefixtures("without_workers")
def test_models_listed_in_the_config():
    for name in ("runs/one/test.csv", "runs/two/test.csv", "runs/two/train.csv"):
        save(name)
    write("zoo/reportgen.toml", 'models = ["runs/*/test.csv"]')
    write("zoo/runs/two/reportgen.toml", "threshold = 0.1")
    run(ZOO)
    reports = (json.loads(site()[f"models/{name}/report.json"]) for name in ("one", "two"))
    assert [report["models"][0]["threshold"] for report in reports] == [0.5, 0.1]


@pytest.mark.usefixtures("without_workers")
def test_a_threshold_for_one_model_and_costs():
    save_many(2)
    assert ran(ZOO) == 2 and ran(ZOO, "--threshold m01=0.2") == 1
    reports = (json.loads(site()[f"models/{name}/report.json"]) for name in ("m00", "m01"))
    assert [report["models"][0]["threshold"] for report in reports] == [0.5, 0.2]
    assert "Did you mean 'm01'" in run(ZOO, "--threshold m011=0.2").stderr
    assert run(ZOO, "--cost-fn 5").exit_code == 0
    assert board()["groups"][0]["rank_by"] == "tuned_cost"
    assert run(ZOO, "--cost-fn 5 --rank-by expected_cost").exit_code == 0
    assert board()["groups"][0]["rank_by"] == "expected_cost"
    assert run(ZOO, "--rank-by tuned_cost").exit_code == 2


@pytest.mark.usefixtures("without_figures", "without_workers")
def test_with_costs_each_model_is_ranked_at_its_own_threshold():
    save("poor.csv", blur=1)
    separating = {"id": np.arange(len(Y)), "truth": Y, "score": np.where(Y, 0.45, 0.3)}
    pd.DataFrame(separating).to_csv("zoo/separating.csv", index=False)
    assert "Choose separating" in run("zoo zoo -f html,json --cost-fn 20").stdout
    best, poor = board()["models"]
    assert (best["name"], poor["tied_with_best"]) == ("separating", False)
    assert best["metrics"]["tuned_cost"]["value"] == 0
    assert (best["metrics"]["expected_cost"]["value"], best["metrics"]["recall"]["value"]) == (0, 1)
    assert (best["risk"], "accuracy-paradox" in best["findings"]) == ("low", False)
    assert 0.3 < float(best["threshold"]) <= 0.45
    assert f"at threshold {best['threshold']}" in site()["index.html"].decode()
    first = next(csv.DictReader(site()["leaderboard.csv"].decode().splitlines()))
    assert float(first["threshold"]) == float(best["threshold"])
    assert (first["recall"], first["chosen"], first["unfit"]) == ("1.0", "True", "")


class Run(NamedTuple):
    """Each lasts long enough to be disturbed."""

    models: int
    arguments: str


ONLY_JSON, WITH_PAGES = Run(16, f"{ZOO} --jobs 1"), Run(8, "zoo zoo -f html,json")


@pytest.fixture(scope="module", params=[ONLY_JSON, slow(WITH_PAGES)], ids=["json", "pages"])
def unbroken(request, tmp_path_factory):
    """A run, its models, and the site that it makes of them when undisturbed."""
    folder = tmp_path_factory.mktemp("unbroken")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("SOURCE_DATE_EPOCH", "1700000000")
        save_many(request.param.models)
        assert start(request.param.arguments).wait() == 0
        return request.param, folder / "zoo", site()


@pytest.fixture
def usual(unbroken):
    shutil.copytree(unbroken[1], "zoo")
    return unbroken[0]


@pytest.fixture
def expected(unbroken):
    return unbroken[2]


def workers_of(process):
    return [
        p for p in psutil.Process(process.pid).children() if "spawn_main" in " ".join(p.cmdline())
    ]


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.usefixtures("without_workers")
def test_a_rerun_resumes_and_gives_the_same_bytes(usual, expected, ending):
    process = start(usual.arguments)
    wait_until(has_a_report)
    workers = workers_of(process)
    process.send_signal(ending)
    assert process.wait() == (130 if ending == signal.SIGINT else -ending)
    wait_until(lambda: all(not p.is_running() or p.status() == "zombie" for p in workers))

    assert 0 < ran(usual.arguments) < usual.models
    assert site() == expected


@pytest.mark.usefixtures("without_workers")
def test_a_worker_that_dies_costs_one_model(usual, expected):
    process = start(usual.arguments)
    wait_until(has_a_report)
    workers_of(process)[0].kill()
    assert process.wait() == 3
    (failure,) = board()["failures"]
    assert "died" in failure["message"] and len(board()["models"]) == usual.models - 1

    assert ran(usual.arguments) == 1
    assert site() == expected


@pytest.mark.slow
def test_two_runs_at_once(usual, expected):
    assert [process.wait() for process in [start(usual.arguments) for _ in range(2)]] == [0, 0]
    assert site() == expected


@pytest.mark.usefixtures("without_workers")
def test_a_dask_cluster_gives_the_local_results():
    code = """
import distributed, reportgen
local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
with distributed.LocalCluster(n_workers=1, processes=False, **local) as cluster:
    options = {"output": "there", "config": "zoo/reportgen.toml"}
    reportgen.build_zoo("zoo", format="json", scheduler=cluster.scheduler_address, **options)
    assert cluster.scheduler.n_tasks >= 2
"""
    plant(models=("good", "poor"), seeds=(1, 2))
    write("zoo/facts.csv", "model,ms / good,2 / poor,1")
    write("zoo/reportgen.toml", f'models = "{PATTERN}" / facts = "facts.csv"')
    subprocess.run([sys.executable, "-c", code], check=True)
    assert len(board("there")["overall"]) == 2
    assert ran(ZOO) == 2 and site("there") == site()


WITHOUT_REPORTGEN = ("--preload", "import sys; sys.modules['reportgen'] = None")


@pytest.fixture
def cluster():
    """Its address, a way to add a worker, and its processes. The scheduler has no reportgen."""
    processes, file = [], Path("s.json").resolve()

    def dask(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", file]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        processes.append(subprocess.Popen(command, cwd=Path(sys.prefix), **quiet))

    def address():
        text = file.read_text() if file.exists() else ""
        return text.rstrip().endswith("}") and json.loads(text)["address"]

    def add_worker(*arguments):
        dask("worker", "--nthreads", "1", "--no-nanny", *arguments)
        wait = f"import distributed; distributed.Client({address()!r})"
        wait += f".wait_for_workers({len(processes) - 1}, 100)"
        subprocess.run([sys.executable, "-c", wait], check=True)

    try:
        dask("scheduler", "--port", "0", *WITHOUT_REPORTGEN)
        yield wait_until(address), add_worker, processes
    finally:
        for own in processes:
            own.kill()
            own.wait()


def on_cluster(address):
    """With less patience."""
    code = "import reportgen.cli, reportgen.zoo.cluster as c; c.PATIENCE_SECONDS = 1\n"
    command = [sys.executable, "-c", code + "reportgen.cli.main()", *ZOO.split()]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*command, "--scheduler", address], **pipes)


@pytest.mark.slow
def test_a_dask_cluster_without_workers_or_without_reportgen_says_so(cluster):
    address, add_worker, _ = cluster
    save("a.csv")
    with on_cluster(address) as process:
        told = process.communicate(timeout=200)[1]
    assert process.returncode == 3 and "Waiting 1 s" in told and "no worker for 1 s" in told
    add_worker(*WITHOUT_REPORTGEN)
    with on_cluster(address) as process:
        told = process.communicate(timeout=200)[1]
    assert process.returncode == 3 and "A worker cannot load reportgen" in told


@pytest.mark.slow
@pytest.mark.parametrize(("victim", "words"), [(1, "had no worker"), (0, "scheduler is gone")])
def test_a_dask_cluster_that_dies_keeps_what_was_done(cluster, victim, words):
    address, add_worker, processes = cluster
    save_many(40)
    add_worker()
    with on_cluster(address) as process:
        wait_until(has_a_report)
        processes[victim].kill()
        told = process.communicate(timeout=200)[1]
    assert process.returncode == 3 and words in told, told
    assert 0 < ran(ZOO) < 40 and not board()["failures"]


@pytest.mark.slow
@pytest.mark.parametrize("unbroken", [WITH_PAGES], ids=["pages"], indirect=True)
def test_a_dask_cluster_that_loses_a_worker_gives_the_local_results(usual, expected, cluster):
    address, add_worker, processes = cluster
    add_worker()
    add_worker()
    process = start(f"{usual.arguments} --scheduler {address}")
    wait_until(has_a_report)
    assert not workers_of(process) and not Path("report/zoo.json").exists()
    processes[1].kill()
    assert process.wait(timeout=300) == 0
    assert site() == expected


def test_a_script_needs_no_main_guard_and_runs_once():
    save_many(2)
    script = "import reportgen / print('began') / reportgen.build_zoo('zoo', format='json')"
    printed = subprocess.check_output([sys.executable, write("own.py", script)], timeout=200)
    assert printed == b"began\n" and len(board()["models"]) == 2


@pytest.mark.parametrize("changed", ["analysis/metrics/rates.py", slow("loader/conventions.toml")])
def test_the_cache_follows_the_code_wherever_it_is_installed(changed):
    shutil.copytree(ROOT / "reportgen", "installed/reportgen", ignore=lambda *_: ["__pycache__"])
    shutil.copytree(ROOT / "templates", "installed/reportgen/templates")

    def installed_digest():
        code = "from reportgen.zoo.store import product_digest; print(product_digest())"
        return subprocess.check_output([sys.executable, "-c", code], cwd="installed", text=True)

    assert installed_digest().strip() == product_digest()
    with Path("installed/reportgen", changed).open("a") as file:
        file.write("# changed\n")
    assert installed_digest().strip() != product_digest()
