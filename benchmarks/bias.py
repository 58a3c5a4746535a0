"""The bias of the published recipes on LCDM mocks, and which setting causes it. Prints tables of docs/recipes.md.

python benchmarks/bias.py gp|ann
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import darksector as ds

SETTINGS = ("scale_by_observed", "convert_observed", "fixed_H0", "fixed_M_B")


def gaussian_process(runner):
    truth, data = ds.model("lcdm", omega_m=0.32), ("cc31", "pantheon+")
    cases = {"as published": {}} | {f"`{name}` off": {name: False} for name in SETTINGS}
    cases["the first two off"] = dict.fromkeys(SETTINGS[:2], False)
    cases["all four off"] = dict.fromkeys(SETTINGS, False)
    print("| Recipe | Pull of w_DM | In the 68% band | Pull of H0 | Leaves 95% |\n|---|---|---|--:|--:|")
    for label, settings in cases.items():
        result = ds.calibrate(data, truth, ["w_dm", "H"], mocks=600, runner=runner, recipe="dm-eos", **settings)
        w, H = result["w_dm"], result["H"]
        pulls, held = ", ".join(f"{p:+.2f}" for p in w.pull[2:5]), ", ".join(f"{s:.0%}" for s in w.within68[2:5])
        print(f"| {label} | {pulls} | {held} | {H.pull[0]:+.2f} | {w.leaves95:.0%} |", flush=True)


def networks(_):
    """An ensemble uses every core by itself."""
    print(ds.calibrate(("cc34", "pantheon+"), quantities="Q", mocks=60, method="ann", recipe="interaction", members=50))


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        {"gp": gaussian_process, "ann": networks}[sys.argv[1]](ds.Runner(pool))
