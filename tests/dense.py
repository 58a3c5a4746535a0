"""The likelihood by plain dense algebra, sharing no code with the package."""

import numpy as np
from scipy.integrate import cumulative_simpson
from scipy.interpolate import CubicSpline

C = 299_792.458
Z = np.expm1(np.linspace(0, np.log(3.4), 20_001))


def chi2(data, H, M_B=None, r_d=147.0):
    """`H` is a function of z. With no M_B, the supernova offset takes its best value."""
    distance, total = CubicSpline(Z, cumulative_simpson(C / H(Z), x=Z, initial=0)), 0.0
    for one in data:
        z, precision = one.z, np.linalg.inv(one.cov)
        D_M, D_H = distance(z), C / H(z)
        if one.probe == "hubble":
            residual = one.value - H(z)
        elif one.probe == "sn":
            residual = one.value - 5 * np.log10((1 + one.z_hel) * D_M) - 25
            residual -= precision.sum(axis=0) @ residual / precision.sum() if M_B is None else M_B
        else:
            D_V = np.cbrt(z * D_M**2 * D_H)
            forms = {
                "DM_over_rs": D_M / r_d,
                "DH_over_rs": D_H / r_d,
                "DV_over_rs": D_V / r_d,
                "DA_over_rs": D_M / (1 + z) / r_d,
                "Hz_rs": H(z) * r_d,
                "rs_over_DV": r_d / D_V,
                "F_AP": D_M / D_H,
                "DH_over_DM": D_H / D_M,
                "theta_BAO": np.degrees(r_d / D_M),
            }
            residual = one.value - [forms[kind][row] for row, kind in enumerate(one.kind)]
        total += residual @ precision @ residual
    return total
