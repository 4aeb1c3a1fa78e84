"""Extraction on a Ray cluster. It needs `pip install 'findspot[ray]'`.

Every node has findspot, and sees the photos at the same path. Only the calling machine writes shards.
"""

from ._driver import RayReport, index

__all__ = ["RayReport", "index"]
