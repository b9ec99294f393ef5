"""NumPy's archives, byte for byte as `np.savez` writes them.

NumPy copies each array piece by piece while it holds the interpreter's lock, so that threads gain
nothing. Here an array passes in one piece, uncopied.
"""

from io import BytesIO
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray


def write_arrays(file: IO[bytes], **arrays: NDArray[Any]) -> None:
    """Each is flat and contiguous."""
    with ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array_header_1_0(member, npy.header_data_from_array_1_0(array))
                member.write(array.data)


def read_array(archive: ZipFile, name: str) -> NDArray[Any]:
    """A flat array, which cannot be written to."""
    member = BytesIO(content := archive.read(f"{name}.npy"))
    npy.read_magic(member)
    (length,), _, dtype = npy.read_array_header_1_0(member)
    return np.frombuffer(content, dtype, length, member.tell())
