"""Everything that touches IPython: the magics, the live view and binding."""
