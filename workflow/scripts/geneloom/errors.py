"""Faults that the user can mend. Each message says where the fault is and what to do."""


class GeneloomError(Exception):
    """An expected failure, shown as its message with no traceback."""


class InputError(GeneloomError, ValueError):
    """A file or an option is wrong, or past a stated limit."""


class DeviceError(GeneloomError):
    """The processor that was asked for, or its compiler, cannot be used."""


class DeviceMemoryError(DeviceError, MemoryError):
    """The smallest unit of work does not fit in the memory budget."""
