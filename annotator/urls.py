from django.contrib.auth import views as auth
from django.urls import include, path, re_path, reverse_lazy

from api.scans import phones

from .hosting.health import health
from .manuals import views as manuals
from .projects import views as pages
from .projects.sign_in import SignInView
from .scans import views as scans

urlpatterns = [
    path("", pages.home, name="home"),
    path("account/", pages.account, name="account"),
    path("projects/<int:pk>/", pages.project_page, {"page": "scans"}, name="project"),
    *(
        path(f"projects/<int:pk>/{page}/", pages.project_page, {"page": page})
        for page in (
            "captures",
            "manuals",
            "work",
            "dashboard",
            "people",
            "vocabulary",
            "fields",
            "export",
            "models",
            "settings",
        )
    ),
    path("manuals/<int:pk>/", manuals.workspace, name="manual"),
    path("scans/<int:pk>/", scans.workspace, name="scan"),
    path("sign-in/", SignInView.as_view(), name="sign-in"),
    path("health/", health),
    path("sign-out/", auth.LogoutView.as_view(), name="sign-out"),
    path(
        "account/password/",
        auth.PasswordChangeView.as_view(template_name="password.html", success_url=reverse_lazy("account")),
    ),
    path("link/<str:secret>/", pages.use_link, name="link"),
    re_path(r"^phone/(?P<secret>[^/]+)(?:/+(?P<call>upload|verify))?/?$", phones.answer),
    path("api/", include("api.urls")),
]
handler500 = "annotator.hosting.faults.server_error"
