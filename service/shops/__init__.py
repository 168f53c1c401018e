"""Read a flow shop's processing times: in Taillard's format, or from a plain table."""

from service.shops.reading import read_shop
from service.shops.shop import Shop

__all__ = ["Shop", "read_shop"]
