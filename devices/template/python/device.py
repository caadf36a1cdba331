import numpy as np
import opconform

device = opconform.Device("@NAME@")


@device.forward("atan", dtypes=["float32", "float64"])
def atan(x: np.ndarray) -> np.ndarray:
    return np.asarray(np.arctan(x))
