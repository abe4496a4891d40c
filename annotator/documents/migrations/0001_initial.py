import uuid

import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Chunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("array", models.CharField(max_length=80)),
                ("number", models.PositiveIntegerField()),
                ("slots", models.BinaryField()),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("kind", models.CharField(max_length=20)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("progress", models.FloatField(default=0)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("submitted", "Submitted"),
                            ("returned", "Returned"),
                            ("approved", "Approved"),
                            ("changed", "Changed"),
                            ("rejected", "Rejected"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("approved_revision", models.PositiveIntegerField(null=True)),
                ("activity", models.PositiveIntegerField(default=0)),
                ("split", models.CharField(blank=True, max_length=10)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("edited_at", models.DateTimeField(null=True)),
                ("deleted_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("revision", models.PositiveIntegerField()),
                ("uuid", models.UUIDField()),
                ("client", models.CharField(max_length=64)),
                ("origin", models.CharField(max_length=10)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("undoes", models.UUIDField(null=True)),
                ("shared", models.BooleanField()),
                ("notices", models.JSONField()),
                ("effects", models.BinaryField()),
                ("replaced", models.BinaryField()),
                ("held", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Record",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("uuid", models.UUIDField()),
                ("fields", models.JSONField(default=dict)),
                ("deleted", models.BooleanField(default=False)),
                ("successor", models.UUIDField(null=True)),
                ("slot", models.PositiveIntegerField(null=True)),
            ],
        ),
    ]
