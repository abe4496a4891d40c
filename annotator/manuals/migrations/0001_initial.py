import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("documents", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Manual",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("category", models.CharField(max_length=80)),
                ("name", models.CharField(max_length=80)),
                ("source", models.CharField(blank=True, max_length=300)),
                ("licence", models.CharField(blank=True, max_length=200)),
                ("notes", models.TextField(blank=True, max_length=10000)),
                ("folder", models.CharField(db_index=True, max_length=100)),
                ("files", models.JSONField(default=list)),
                ("pdf_count", models.PositiveSmallIntegerField(default=0)),
                ("page_list", models.JSONField(default=list)),
                ("meshes", models.JSONField(default=list)),
                ("transform", models.JSONField(default=list)),
                ("notices", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "document",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="manual",
                        to="documents.document",
                    ),
                ),
            ],
        ),
    ]
