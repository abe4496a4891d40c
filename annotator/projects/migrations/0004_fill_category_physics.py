from typing import Any

from django.db import migrations

FIELDS = ("density", "friction", "joint_damping", "joint_friction")
# The starter vocabulary's values when these fields came.
VALUES = {
    "pillow": (25, 0.9, None, None),
    "blanket curtain clothes": (40, 0.9, None, None),
    "towel": (100, 0.9, None, None),
    "rug": (120, 1, None, None),
    "sofa bed": (35, 0.7, None, None),
    "chair trash_can basket lamp": (30, 0.5, None, None),
    "table desk": (35, 0.5, None, None),
    "stool bench blinds": (50, 0.5, None, None),
    "cabinet wall_cabinet sink_cabinet chest_of_drawers nightstand": (90, 0.5, 2, 0.04),
    "wardrobe shelf": (60, 0.5, 2, 0.04),
    "door": (150, 0.5, 1.5, 0.02),
    "window": (150, 0.4, 2, 0.05),
    "shower": (30, 0.3, 1.5, 0.02),
    "refrigerator": (90, 0.4, 3, 0.04),
    "oven stove dishwasher dryer": (150, 0.4, 4, 0.05),
    "washing_machine": (230, 0.4, 3, 0.04),
    "microwave printer coffee_machine": (250, 0.5, 3, 0.04),
    "toilet": (150, 0.3, 5, 0.05),
    "laptop": (800, 0.5, 10, 0.3),
    "box suitcase": (100, 0.6, 3, 0.05),
    "backpack bag": (120, 0.7, None, None),
    "shoes": (150, 0.9, None, None),
    "bottle": (600, 0.4, 5, 0.3),
    "cup": (300, 0.4, None, None),
    "bowl vase": (150, 0.4, None, None),
    "pot kettle": (180, 0.4, 3, 0.05),
    "toaster computer": (200, 0.6, None, None),
    "book": (650, 0.5, None, None),
    "keyboard speaker": (400, 0.6, None, None),
    "monitor tv toy": (100, 0.6, None, None),
    "plant": (50, 0.6, None, None),
    "picture whiteboard clock range_hood air_conditioner ceiling_light": (150, 0.5, None, None),
    "mirror radiator": (400, 0.3, None, None),
    "sink bathtub": (100, 0.3, None, None),
    "faucet electric_switch electric_socket": (300, 0.3, 5, 0.3),
    "countertop": (600, 0.5, None, None),
    "floor stairs": (None, 0.8, None, None),
    "wall ceiling beam pillar": (None, 0.6, None, None),
}


def fill(apps: Any, schema_editor: Any) -> None:
    """A renamed category has its old name among its synonyms."""
    known = {name: values for names, values in VALUES.items() for name in names.split()}
    rows = apps.get_model("projects", "Category").objects
    for category in rows.all():
        names = (category.name, *category.synonyms, category.benchmark_class)
        if values := next((known[name] for name in names if name in known), None):
            rows.filter(pk=category.pk).update(**dict(zip(FIELDS, values, strict=True)))


class Migration(migrations.Migration):
    dependencies = [("projects", "0003_category_physics")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
