"""The least that any such report must do: import the libraries, read the file and sort once."""

import sys

import jinja2  # noqa: F401
import numpy as np
import pandas as pd
from matplotlib.backends.backend_svg import FigureCanvasSVG  # noqa: F401
from matplotlib.figure import Figure  # noqa: F401

np.sort(pd.read_csv(sys.argv[1])["score"].to_numpy())
