"""Well-known optimisers as plain workflows. Population sizes are the catalogue's nearest to the papers'."""

from modular_ec.workflow import Workflow

_LINEAR = "linear_reduction final_5"

PRESETS = {
    "GA": "uniform size_100 sbx gaussian_mutation clip tournament end",
    "PSO": "uniform size_50 pso clip replace_all end",
    "CLPSO": "uniform size_50 clpso reflect replace_all end",
    "DE": "uniform size_100 rand_1 binomial redraw one_to_one end",
    "SaDE": "uniform size_50 sade sade_binomial redraw one_to_one end",
    "JADE": "uniform size_100 jade jade_binomial halving one_to_one end",
    "CoDE": "uniform size_50 code code_binomial reflect one_to_one end",
    "SHADE": "uniform size_100 shade shade_binomial halving one_to_one end",
    "L-SHADE": f"uniform size_18d l_shade l_shade_binomial halving one_to_one {_LINEAR} end",
    "jSO": f"uniform size_18d jso jso_binomial halving one_to_one {_LINEAR} end",
    "MadDE": f"uniform size_18d madde madde_binomial halving one_to_one {_LINEAR} end",
    "NL-SHADE-LBC": (
        "uniform size_18d nl_shade_lbc nl_shade_lbc_binomial halving one_to_one "
        "non_linear_reduction final_5 end"
    ),
    "L-SRTDE": f"uniform size_18d l_srtde l_srtde_binomial redraw replace_oldest {_LINEAR} end",
    "CMA-ES": "uniform size_log cma clip replace_all end",
    "IPOP-CMA-ES": "uniform size_log active_cma clip replace_all ipop end",
    "BIPOP-CMA-ES": "uniform size_log active_cma clip replace_all bipop end",
    "sep-CMA-ES": "uniform size_log sep_cma clip replace_all end",
    "MMES": "uniform size_log mmes clip replace_all end",
    "lq-CMA-ES": "uniform size_log lq_cma ipop end",
}


def preset(name: str) -> Workflow:
    """The workflow of the optimiser with this name, in any letter case."""
    for known, modules in PRESETS.items():
        if known.casefold() == str(name).casefold():
            return Workflow(modules)
    raise ValueError(f"unknown preset {name!r:.100}; the presets are {', '.join(PRESETS)}")
