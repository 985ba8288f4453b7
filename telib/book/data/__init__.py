"""The example data set of the book. The LICENSE file in this directory covers it."""

from pathlib import Path

FULDA = Path(__file__).with_name("fulda.csv")
FULDA_CREDIT = (
    "The example is ten years of daily records for the river Fulda: rain in mm, flow in m³/s and "
    "temperatures in °C. It comes from the spotpy package: © 2015 Tobias Houska, MIT licence."
)
