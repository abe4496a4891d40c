from django.contrib.auth.decorators import login_required
from django.urls import path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from .common.views import not_found
from .documents import log as documents
from .manuals import assist as manual_assist
from .manuals import manuals
from .manuals import tools as manual_tools
from .projects import accounts, definitions, jobs, people, predictions, projects, vocabulary
from .scans import assist, captures, photos, scans, simulation
from .scans import motion as scan_motion
from .scans import tools as scan_tools
from .team import bin, review, work

router = SimpleRouter()
router.register("tokens", accounts.TokenViewSet)
router.register("projects", projects.ProjectViewSet, "api-project")
router.register("projects", jobs.StartViewSet, "start")
router.register("projects", bin.BinViewSet, "bin")
router.register("projects", people.PeopleViewSet, "people")
router.register("invitations", people.InvitationViewSet)
router.register("memberships", people.MembershipViewSet)
router.register("jobs", jobs.JobViewSet)
router.register("documents", documents.DocumentViewSet)
router.register("documents", review.ReviewViewSet, "review")
router.register("comments", review.CommentViewSet)
router.register("work", work.WorkViewSet, "work")
router.register("projects", work.TeamViewSet, "team")
router.register("projects", vocabulary.VocabularyViewSet, "vocabulary")
router.register("categories", vocabulary.CategoryViewSet)
router.register("projects", definitions.ProjectDefinitionViewSet, "definitions")
router.register("fields", definitions.FieldViewSet)
router.register("relation-kinds", definitions.RelationKindViewSet)
router.register("scenes", scans.SceneViewSet)
router.register("scans", scans.ScanViewSet, "api-scan")
router.register("scans", scan_tools.ScanToolViewSet, "scan-tool")
router.register("scans", scan_motion.ScanMotionViewSet, "scan-motion")
router.register("scans", simulation.SimulationViewSet, "simulation")
router.register("scans", photos.PhotoViewSet, "photo")
router.register("captures", captures.CaptureViewSet)
router.register("projects", captures.ProjectAddressViewSet, "project-address")
router.register("upload-addresses", captures.UploadAddressViewSet)
router.register("manuals", manuals.ManualViewSet, "api-manual")
router.register("manuals", manual_tools.ManualToolViewSet, "manual-tool")
router.register("manuals", manual_assist.ManualAssistViewSet, "manual-assist")
router.register("scans", assist.AssistViewSet, "assist")
router.register("projects", predictions.PredictionViewSet, "prediction")
router.register("manuals", predictions.ManualPredictionViewSet, "manual-prediction")
router.register("proposals", assist.ProposalViewSet, "proposal")

docs = login_required(SpectacularSwaggerSplitView.as_view(url_name="schema"))

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="api-docs")),
    path("me/", accounts.MeView.as_view()),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", docs, name="api-docs"),
    *router.urls,
    path("<path:rest>/", not_found),
]
