"""Random cabinets and appliances as a phone scans them: coarse, with seams only in the texture."""

from .meshing import Cabinet, phone_kitchen, random_cabinet

__all__ = ["Cabinet", "phone_kitchen", "random_cabinet"]
