"""Time every feature, through Python and through the command, beside its peers.

    python benchmarks/speed.py [PART]...

Prints the table of docs/benchmarks.md. The peers come with the `benchmarks` extra. Run it on an idle machine.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import peers
from codes import CODES

import darksector as ds
from darksector.fitting.configuration import Configuration
from darksector.inference.likelihood import JointLikelihood, grid_for
from darksector.inference.whitened import Whitened
from darksector.numerics.kernels import KERNELS
from darksector.numerics.threads import one_thread

PAPER_DATA = ("cc31", "pantheon+", "desi-dr2")
EARLY = "desi-dr2 cmb pantheon+"


def row(what, ours, peer="", ratio=None):
    times = "" if ratio is None else f"{ratio:,.0f}x"
    print(f"| {what} | {ours} | {peer} | {times} |", flush=True)


def seconds(work, repeats=1):
    """The median time of `work()`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def process(*arguments, repeats=1):
    """The median time, the peak memory in MB and the last output of a fresh Python in an empty folder."""
    times = []
    for _ in range(repeats):
        with TemporaryDirectory() as folder, Path(folder, "printed").open("w+") as printed:
            peak = [sys.executable, str(Path(__file__).with_name("peak.py").resolve()), sys.executable, *arguments]
            subprocess.run(peak, cwd=folder, stdout=printed, stderr=subprocess.DEVNULL, check=True)
            printed.seek(0)
            *output, last = printed.read().splitlines()
            elapsed, megabytes = map(float, last.split())
            times.append(elapsed)
    return float(np.median(times)), megabytes, output


def command(words, repeats=1):
    elapsed, megabytes, _ = process("-m", "darksector", *words.split(), repeats=repeats)
    row(f"`darksector {words}`", f"{elapsed:.3g} s, {megabytes:,.0f} MB")
    return elapsed


def fresh(what, setup, work, repeats=1):
    """Time `work` in a new process, so that nothing is cached."""
    code = f"import numpy as np, darksector as ds\nfrom time import perf_counter as now\n{setup}\n"
    code += f"start = now()\n{work}\nprint(now() - start)"
    runs = [process("-c", code) for _ in range(repeats)]
    row(what, f"{np.median([float(output[-1]) for _, _, output in runs]):.3g} s, {runs[0][1]:,.0f} MB")


def main_job():
    fit = "ds.reconstruct(ds.load())"
    fresh("Default reconstruction in Python, loading included", "", fit, 7)
    fresh("The same, with five bands at 101 redshifts", "", f"{fit}.bands(['H', 'q', 'w_de', 'w_dm', 'Q'])", 7)
    fresh(f"Reconstruction of `{EARLY}` in Python", "", f"ds.reconstruct({EARLY.split()})", 7)
    fresh("The same, with `desi-growth`", "", f"ds.reconstruct({[*EARLY.split(), 'desi-growth']})", 7)
    for words in (
        "reconstruct --json",
        "reconstruct",
        "reconstruct cc --json",
        "reconstruct cc des-dovekie sdss --json",
    ):
        command(words, 5)
    command("reconstruct --kernel matern72 --json", 3)
    data = ds.load()
    space = Whitened(JointLikelihood(data, grid_for(data)), ds.model("lcdm"), {})
    points = 0.1 * np.random.default_rng(0).standard_normal((50_000, len(space.free)))
    with one_thread():  # as in every fit
        ours = seconds(lambda: space.chi2(points), 7) / len(points)
    omega_m = np.linspace(0.25, 0.35, 1000)[:, None]
    dense = peers.DenseLikelihood(data)
    E = np.sqrt(omega_m * ((1 + dense.z) ** 3 - 1) + 1)
    for how, work in (
        ("one at a time", lambda: [dense(one, 70, 145) for one in E]),
        ("batched", lambda: dense(E, 70, 145)),
    ):
        peer = seconds(work, 3) / len(E)
        row(
            "From parameters to χ², for each point",
            f"{1e6 * ours:.2f} us",
            f"dense NumPy, {how}: {1e6 * peer:.0f} us",
            peer / ours,
        )


def observed(name, method="gp", recipe="dm-eos"):
    analysis = Configuration.to_fit(name, 0, {"method": method, "recipe": recipe}).analysis
    (z, _), y, noise = analysis.engine.convert(analysis.job(ds.load(name), 0)).observations
    return z, y, noise


def regression():
    z, y, noise = observed("pantheon+")
    cov, grid = noise.matrix(), np.linspace(0, 2.3, 200)

    def fit(kernel):
        gp = ds.GaussianProcess(z, y, cov=cov, kernel=kernel)
        for order in range(1 + int(min(3, gp.kernel.shape.derivatives))):
            gp.predict(grid, order)
        return gp.ln_likelihood

    for kernel in KERNELS:
        ours = seconds(lambda kernel=kernel: fit(kernel), 11)
        gain = fit(kernel) - (found := peers.tinygp_fit(z, y, cov, kernel, grid))[0]
        what = f"`GaussianProcess` on Pantheon+, `{kernel}` (ln L {gain:+z.3f} from the peer's)"
        row(what, f"{ours:.3f} s", f"tinygp: {found[1]:.1f} s", found[1] / ours)
    x = "x = np.linspace(0, 3, 100_000); y = np.sin(3 * x) + 0.1 * np.random.default_rng(0).standard_normal(len(x))"
    fresh("`GaussianProcess` on 100,000 points", x, "ds.GaussianProcess(x, y, 0.1).predict(x[::500], 2)")
    scan = "ds.scan(['cc31', 'pantheon+', 'desi-dr2'], 'r_d', np.linspace(135, 153, 10), recipe='dm-eos')"
    fresh("A 10-point scan over r_d in Python", "", scan, 3)
    command("scan cc31 pantheon+ desi-dr2 --recipe dm-eos --over r_d=135:153:10 --json", 3)


def sampling():
    words = f"compare {' '.join(PAPER_DATA)} --model nodes --recipe dm-eos --json"
    ours, error = command(words), ds.compare(PAPER_DATA, "nodes", "dm-eos")["nodes"].ln_evidence
    elapsed, ln_evidence, peer_error = peers.dynesty_nodes(ds.load(*PAPER_DATA))
    peer = f"dynesty, dense: {elapsed:.0f} s for {ln_evidence:.2f} ± {peer_error:.2f}"
    row("The paper's seven parameters", f"{ours:.1f} s for {error.value:.2f} ± {error.sigma:.3f}", peer, elapsed / ours)
    command("reconstruct --method nodes --json")
    command("reconstruct --method nodes --set nodes=10 --json")
    command("compare --json")
    command(f"reconstruct {EARLY} --method nodes --function w_de --json")


def models():
    data = "desi-dr2 cmb-desi pantheon+"
    fresh(f"w0-wa and LCDM on `{data}` in Python", f"data = ds.load({data.split()})", "ds.compare(data, 'cpl')", 7)
    rivals = "compare desi-dr2 cmb des-dovekie --model cpl --model gp:w_de --model gp:w_dm --model gp:xi"
    command(f"{rivals} --json", 3)
    command(rivals)
    fresh("The same in Python", "", f"ds.compare({rivals.split()[1:4]}, {rivals.split()[5::2]})", 3)
    command("robustness desi-dr2 cmb des-dovekie --json")


def codes():
    with peers.one_core():
        ours = command("compare desi-dr2 cmb-desi pantheon+ --model cpl --json", 5)
        for code in CODES:
            elapsed, _, output = process(str(Path(__file__).with_name("codes.py").resolve()), code)
            row(
                "The same, on one core", f"{ours:.3g} s", f"{code}: {elapsed:.0f} s, {output[-1]} draws", elapsed / ours
            )


def networks():
    for name in ("cc34", "pantheon+"):
        with peers.one_core():
            ensemble = f"ds.reconstruct('{name}', 'ann', 'interaction', members=100)"
            ours = process("-c", f"import darksector as ds; {ensemble}")[0] / 100
            z, y, noise = observed(name, "ann", "interaction")
            peer = seconds(lambda z=z, y=y, noise=noise: peers.refann_fit(z, y, np.sqrt(noise.variance)))
        row(
            f"One network on `{name}`, one core (of 100, start-up included)",
            f"{ours:.3f} s",
            f"ReFANN: {peer:.1f} s",
            peer / ours,
        )
    command("reconstruct pantheon+ --method ann --recipe interaction --json")
    command("reconstruct --method ann --json", 3)


def mocks():
    fresh("1,000 mocks in Python, one core", "", "ds.calibrate(ds.load())")
    for words in ("calibrate", f"calibrate {EARLY}", "significance", f"significance {EARLY} --model gp:w_de"):
        command(f"{words} --json")
    command("consistency --json")


def large():
    dense = (
        "z = np.linspace(0.02, 1.5, 16_000); m = ds.survey('sn', z, 0.15).value\n"
        "U = 0.01 * np.cos(np.outer(z, range(50)))\n"
        "C = U @ U.T.copy(); C[np.diag_indices(len(z))] += 0.15**2"
    )
    fresh(
        "16,000 supernovae, dense covariance of 2,048 MB", dense, "ds.reconstruct(ds.Supernovae(z, m, cov=C)).band('q')"
    )
    for size in (250_000, 1_000_000):
        survey = (
            f"ds.survey('sn', (0.02, 1.5), 0.15, size={size}, modes=lambda z: 0.002 * np.cos(np.outer(z, range(50))))"
        )
        fresh(f"{size:,} supernovae, diagonal plus rank 50, mock included", "", f"ds.reconstruct({survey}).band('q')")
    plain = f"ds.Supernovae((one := {survey}).z, one.value, one.sigma)"
    fresh(
        "Checking those for overlap with Pantheon+",
        f"both = ds.load('pantheon+')[0], {plain}",
        "ds.load(both)",
    )
    rulers = "ds.survey('bao', np.linspace(0.1, 2.3, 5000), 0.05)"
    fresh("5,000 BAO rows", f"rulers = {rulers}", "ds.reconstruct(rulers).band('q')")
    fresh("`matern32` with 200,000 draws", "", "ds.reconstruct(ds.load(), kernel='matern32', draws=200_000)")


def files():
    with TemporaryDirectory() as folder:
        for rows in (1701, 5380):
            z = np.linspace(0.02, 2, rows)
            cov = np.diag(np.full(rows, 0.02)) + 1e-4 * np.cos(z[:, None] - z)
            table, matrix = Path(folder, "table.txt"), Path(folder, "matrix.cov")
            np.savetxt(table, np.column_stack([z, ds.survey("sn", z, 0.1).value]), header="z mag")
            matrix.write_text(f"{rows}\n" + "".join(("%.8f\n" * rows) % tuple(line) for line in cov.tolist()))
            size = f"{matrix.stat().st_size / 1e6:.0f} MB"
            fresh(f"Reading a text covariance of {size}", "", f"ds.load({f'{table},cov={matrix}'!r})")
        z = np.linspace(0.02, 2, 1_000_000)
        np.savetxt(
            table, np.column_stack([z, ds.survey("sn", z, 0.1).value, 0 * z + 0.1]), "%.6f", ",", header="z,mag,err"
        )
        fresh("Reading a CSV table of 1,000,000 rows", "", f"ds.load({str(table)!r})")


def figures():
    with TemporaryDirectory() as folder:
        for name in ("pantheon+", "union3", "des-dovekie"):
            ds.reconstruct(["desi-dr2", "cmb", name], function="w_de").save(Path(folder, f"posterior_{name}.npz"))
        ds.reconstruct(ds.load(), draws=200_000).save(large := Path(folder, "large.npz"))
        for what, path in (("three saved runs", folder), ("200,000 draws", large)):
            elapsed, megabytes, _ = process("-m", "darksector", "plot", str(path), "-q", "w_de", repeats=3)
            row(f"`darksector plot -q w_de` of {what}", f"{elapsed:.3g} s, {megabytes:,.0f} MB")
    setup = f"from darksector import plots; fit = ds.compare({EARLY.split()}, 'cpl')['cpl'].posterior"
    fresh("A band drawn and saved in Python", setup, "fit.plot('w_de').figure.savefig('f.pdf')", 3)
    fresh("A triangle of six parameters, GetDist's import included", setup, "plots.triangle(fit).savefig('f.pdf')", 3)


def forecasts():
    fresh("The default forecast in Python", "", "ds.forecast()", 5)
    command("forecast --json", 3)
    command("forecast")
    large = "future = ds.survey('sn', (0.02, 1.5), 0.15, size=1_000_000)"
    fresh("A forecast with 1,000,000 supernovae", large, "ds.forecast([future, 'desi-y5', 'cmb'])")


def papers():
    for words in ("desi-dr2", "dm-eos", "interaction --quick", "interaction"):
        command(f"reproduce {words}")


PARTS = {
    part.__name__: part
    for part in (
        main_job,
        models,
        codes,
        regression,
        sampling,
        networks,
        mocks,
        large,
        files,
        figures,
        forecasts,
        papers,
    )
}

if __name__ == "__main__":
    chosen = [PARTS[name] for name in sys.argv[1:] or PARTS]
    print("| Task | darksector | Peer | Ratio |\n|---|---|---|--:|")
    for part in chosen:
        part()
